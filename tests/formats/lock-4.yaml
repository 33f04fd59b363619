# Written by gpuenv. Keep it in version control; `gpuenv build --lock FILE` builds exactly these files.
format: 4
stack:
  framework: pytorch
  version: 1.9.1
  package: torch
  variant: cu102
  python: '3.8'
  cuda: '10.2'
  built_for_cuda: '10.2'
  cudnn: '7.6'
  base_image: debian:bookworm-slim
  nvidia_image_deleted: true
  min_driver: '440.33'
  evidence: documented
  gpus:
  - {name: Tesla V100-SXM2-16GB, compute_capability: '7.0', support: native}
  why: 1.9.1 is the newest installable PyTorch with machine code for 7.0 that meets the request, as of 2021-10-11.
  warnings:
  - 'Recalled about this build, and not checked: cuda.'
  recipe:
    pip:
    - torch==1.9.1
    - numpy
    constraints:
    - numpy<2
    released_before: '2022-03-19'
request: sha256:38999cd6e49704de5e71debb1fdf9f9303bd8338d3aeefc3fa49983e1ab1cca0
additions:
  pip:
  - soundfile
  - torch==1.9.1
  - tqdm==4.62.2
  local:
  - path: .
    extras:
    - cli
  conda:
  - jq
  as_of: '2021-10-11'
  overrides:
    rich: drop
    tqdm: tqdm==4.62.2
  imports:
  - toy
  skip_imports:
  - tqdm
base:
  kind: bootstrapped
  suite: bookworm
  digest: sha256:47189893eec0342fdce2b0c7269361e4c61f32f36c943ef1c365b18ea44db4ea
  packages:
  - {index: apt, name: adduser, version: '3.134', file: pool/main/a/adduser/adduser_3.134_all.deb, sha256: c24fe4eb8e60d8632d72ed104cce7c92cff200847c897dc8ba764b6c47b519e0, size: 183272}
  - {index: apt, name: apt, version: 2.6.2, file: pool/updates/main/a/apt/apt_2.6.2_amd64.deb, sha256: 796fc7fe18866f5b1fb27a115d7339e549d71b7ddbc15b8d6fc4226c243e96d1, size: 1373116}
  - {index: apt, name: base-files, version: 12.4+deb12u15, file: pool/main/b/base-files/base-files_12.4+deb12u15_amd64.deb, sha256: 3eb1ea6d85488f488cc2a163b98ad640ef88cee4c79287cf14e361aaf6206f47, size: 70936}
  - {index: apt, name: base-passwd, version: 3.6.1, file: pool/main/b/base-passwd/base-passwd_3.6.1_amd64.deb, sha256: 908ca1b35125f49125ae56945a72bc11ce0fcec85a8d980d10d83bb3a610f518, size: 59972}
  - {index: apt, name: bash, version: 5.2.15-2+b13, file: pool/main/b/bash/bash_5.2.15-2+b13_amd64.deb, sha256: 82130bb6a560cd2a7234d8018baf73f188f5dd56413d5aa0accc987b2197a6a1, size: 1490652}
  - {index: apt, name: bsdutils, version: '1:2.38.1-5+deb12u4', file: pool/updates/main/u/util-linux/bsdutils_2.38.1-5+deb12u4_amd64.deb, sha256: 2bb15378c26a9f49594838ce8cfa060716db686ad5c2f19948544885d4c1e4f0, size: 94832}
  - {index: apt, name: coreutils, version: 9.1-1, file: pool/main/c/coreutils/coreutils_9.1-1_amd64.deb, sha256: 61038f857e346e8500adf53a2a0a20859f4d3a3b51570cc876b153a2d51a3091, size: 2896560}
  - {index: apt, name: dash, version: 0.5.12-2, file: pool/main/d/dash/dash_0.5.12-2_amd64.deb, sha256: 33ea40061da2f1a861ec46212b2b6a34f0776a049b1a3f0abce2fb8cb994258f, size: 91848}
  - {index: apt, name: debconf, version: 1.5.82, file: pool/main/d/debconf/debconf_1.5.82_all.deb, sha256: 74ab14194a3762b2fc717917dcfda42929ab98e3c59295a063344dc551cd7cc8, size: 121212}
  - {index: apt, name: debian-archive-keyring, version: 2023.3+deb12u2, file: pool/main/d/debian-archive-keyring/debian-archive-keyring_2023.3+deb12u2_all.deb, sha256: f699e2f88dca05212f2a452b58475f2993cb6993dfbafb1d0205a3291eb8b4b8, size: 178572}
  - {index: apt, name: debianutils, version: 5.7-0.5~deb12u1, file: pool/main/d/debianutils/debianutils_5.7-0.5~deb12u1_amd64.deb, sha256: 55f951359670eb3236c9e2ccd5fac9ccb3db734f5a22aff21589e7a30aee48c9, size: 102588}
  - {index: apt, name: diffutils, version: '1:3.8-4', file: pool/main/d/diffutils/diffutils_3.8-4_amd64.deb, sha256: 8bdfedc14c1035e3750e9f055ac9c1ecd9b5d05d9e6dc6466c4e9237eef407dd, size: 351740}
  - {index: apt, name: dpkg, version: 1.21.23, file: pool/main/d/dpkg/dpkg_1.21.23_amd64.deb, sha256: f89e9f8d1a4a50ade44be3ed59a6ec55460fce205d2f8520c5c492137c5b609b, size: 1567804}
  - {index: apt, name: findutils, version: 4.9.0-4, file: pool/main/f/findutils/findutils_4.9.0-4_amd64.deb, sha256: 5dd86bd0af4aa73f067dfd6b8339dd868f2dd84056aa79db29d1206d4fbc5e04, size: 635500}
  - {index: apt, name: gcc-12-base, version: 12.2.0-14+deb12u1, file: pool/main/g/gcc-12/gcc-12-base_12.2.0-14+deb12u1_amd64.deb, sha256: 1896a2aacf4ad681ff5eacc24a5b0ca4d5d9c9b9c9e4b6de5197bc1e116ea619, size: 37596}
  - {index: apt, name: gpgv, version: 2.2.40-1.1+deb12u2, file: pool/main/g/gnupg2/gpgv_2.2.40-1.1+deb12u2_amd64.deb, sha256: 2966dc0a0b89caa65c3b4a386fa4ed0b6ca2239cd51ec40e6920507aedcdb14a, size: 648768}
  - {index: apt, name: grep, version: 3.8-5, file: pool/main/g/grep/grep_3.8-5_amd64.deb, sha256: 3264acea728df3c48a54f20e9291b965130e306b9d00adac76647049da7196df, size: 421444}
  - {index: apt, name: gzip, version: 1.12-1, file: pool/main/g/gzip/gzip_1.12-1_amd64.deb, sha256: eabec1dde2834f72540d7b93fc5df2625f52611c06d93d61f5cdb12480e0e6a3, size: 140364}
  - {index: apt, name: hostname, version: 3.23+nmu1, file: pool/main/h/hostname/hostname_3.23+nmu1_amd64.deb, sha256: 17d9a2f3c05004499d80e180d2440fd716f84c32b65f09d96c9a024af4d1d0e7, size: 10500}
  - {index: apt, name: init-system-helpers, version: 1.65.2+deb12u1, file: pool/main/i/init-system-helpers/init-system-helpers_1.65.2+deb12u1_all.deb, sha256: afab482524c64e4e256eb5cab43c1a96dc493ec476d94f19f1a5ec3de5fa0fef, size: 39020}
  - {index: apt, name: libacl1, version: 2.3.1-3, file: pool/main/a/acl/libacl1_2.3.1-3_amd64.deb, sha256: 8be9df5795114bfe90e2be3d208ef47a5edd3fc7b3e20d387a597486d444e5e2, size: 31488}
  - {index: apt, name: libapt-pkg6.0, version: 2.6.2, file: pool/updates/main/a/apt/libapt-pkg6.0_2.6.2_amd64.deb, sha256: 023a7017b75295fc7037c7a4352847f9516a36a82cc5e1650d6832d238860913, size: 906972}
  - {index: apt, name: libattr1, version: '1:2.5.1-4', file: pool/main/a/attr/libattr1_2.5.1-4_amd64.deb, sha256: c4945123d66d0503ba42e2fc0585abc76d0838978c6d277b9cc37a4da25d1a34, size: 22164}
  - {index: apt, name: libaudit-common, version: '1:3.0.9-1', file: pool/main/a/audit/libaudit-common_3.0.9-1_all.deb, sha256: 17d0341ca6ce604ce59c296780ac2c2a24141a769823c50669af942c025e6591, size: 10448}
  - {index: apt, name: libaudit1, version: '1:3.0.9-1', file: pool/main/a/audit/libaudit1_3.0.9-1_amd64.deb, sha256: 30954df4b5a7c505661ba8ae5e6ea94f5805e408899fb400783bb166eb5ff306, size: 46764}
  - {index: apt, name: libblkid1, version: 2.38.1-5+deb12u4, file: pool/updates/main/u/util-linux/libblkid1_2.38.1-5+deb12u4_amd64.deb, sha256: 20d0e4391f05a7223e446cc119ef32d5c94c8de0428ce670f46596bf21f7cc32, size: 147868}
  - {index: apt, name: libbz2-1.0, version: 1.0.8-5+b1, file: pool/main/b/bzip2/libbz2-1.0_1.0.8-5+b1_amd64.deb, sha256: 54149da3f44b22d523b26b692033b84503d822cc5122fed606ea69cc83ca5aeb, size: 47348}
  - {index: apt, name: libc-bin, version: 2.36-9+deb12u15, file: pool/updates/main/g/glibc/libc-bin_2.36-9+deb12u15_amd64.deb, sha256: 3459e7cff90df2252857d38839cd19260b770e92dacca5696a8be4833a726a5f, size: 609536}
  - {index: apt, name: libc6, version: 2.36-9+deb12u15, file: pool/updates/main/g/glibc/libc6_2.36-9+deb12u15_amd64.deb, sha256: 292f3899f35d62b04d97a519d099ed474bcf8208b4c2a367a80ed577810c2064, size: 2756844}
  - {index: apt, name: libcap-ng0, version: 0.8.3-1+b3, file: pool/main/libc/libcap-ng/libcap-ng0_0.8.3-1+b3_amd64.deb, sha256: b4b54769c77e4a71c8b33aee4d600ba28a9994a1c6f60d55d4ebe7fc44882e07, size: 17068}
  - {index: apt, name: libcap2, version: '1:2.66-4+deb12u3+b1', file: pool/main/libc/libcap2/libcap2_2.66-4+deb12u3+b1_amd64.deb, sha256: 8d684c673e7483802a5c447834b0df6fce006eb3a7109e1be412f5ad425bb24f, size: 27708}
  - {index: apt, name: libcrypt1, version: '1:4.4.33-2', file: pool/main/libx/libxcrypt/libcrypt1_4.4.33-2_amd64.deb, sha256: f5f60a5cdfd4e4eaa9438ade5078a57741a7a78d659fcb0c701204f523e8bd29, size: 89464}
  - {index: apt, name: libdb5.3, version: 5.3.28+dfsg2-1, file: pool/main/d/db5.3/libdb5.3_5.3.28+dfsg2-1_amd64.deb, sha256: 7dc5127b8dd0da80e992ba594954c005ae4359d839a24eb65d0d8129b5235c84, size: 697412}
  - {index: apt, name: libdebconfclient0, version: '0.270', file: pool/main/c/cdebconf/libdebconfclient0_0.270_amd64.deb, sha256: 7d2b2b700bae0ba67a13655fabba6a98da3f6ce7dee43d1ee0ac433b7ca1d947, size: 9900}
  - {index: apt, name: libffi8, version: 3.4.4-1, file: pool/main/libf/libffi/libffi8_3.4.4-1_amd64.deb, sha256: 6d9f6c25c30efccce6d4bceaa48ea86c329a3432abb360a141f76ac223a4c34a, size: 22856}
  - {index: apt, name: libgcc-s1, version: 12.2.0-14+deb12u1, file: pool/main/g/gcc-12/libgcc-s1_12.2.0-14+deb12u1_amd64.deb, sha256: 3016e62cb4b7cd8038822870601f5ed131befe942774d0f745622cc77d8a88f7, size: 49856}
  - {index: apt, name: libgcrypt20, version: 1.10.1-3+deb12u1, file: pool/main/libg/libgcrypt20/libgcrypt20_1.10.1-3+deb12u1_amd64.deb, sha256: e7a56552139c693904a6f9712234c05fe918353273a7cbdb5e62f423ad71bb97, size: 696204}
  - {index: apt, name: libgmp10, version: '2:6.2.1+dfsg1-1.1', file: pool/main/g/gmp/libgmp10_6.2.1+dfsg1-1.1_amd64.deb, sha256: 187aedef2ed763f425c1e523753b9719677633c7eede660401739e9c893482bd, size: 562588}
  - {index: apt, name: libgnutls30, version: 3.7.9-2+deb12u7, file: pool/main/g/gnutls28/libgnutls30_3.7.9-2+deb12u7_amd64.deb, sha256: 30abec8c824feb1d2d7e9000a34083cccd19d139625e1b21547e3ac53b922f8e, size: 1409084}
  - {index: apt, name: libgpg-error0, version: 1.46-1, file: pool/main/libg/libgpg-error/libgpg-error0_1.46-1_amd64.deb, sha256: 89944ee11d7370ce6ef46fc52f094c4a6512eff8943ec4c6ebefeae6360ceada, size: 76888}
  - {index: apt, name: libhogweed6, version: 3.8.1-2, file: pool/main/n/nettle/libhogweed6_3.8.1-2_amd64.deb, sha256: ed8185c28b2cb519744a5a462dcd720d3b332c9b88a1d0002eac06dc8550cb94, size: 327524}
  - {index: apt, name: libidn2-0, version: 2.3.3-1+b1, file: pool/main/libi/libidn2/libidn2-0_2.3.3-1+b1_amd64.deb, sha256: d50716d5824083d667427817d506b45d3f59dc77e1ca52de000f3f62d4918afa, size: 123636}
  - {index: apt, name: liblz4-1, version: 1.9.4-1, file: pool/main/l/lz4/liblz4-1_1.9.4-1_amd64.deb, sha256: 64cde86cef1deaf828bd60297839b59710b5cd8dc50efd4f12643caaee9389d3, size: 62884}
  - {index: apt, name: liblzma5, version: 5.4.1-1+deb12u2, file: pool/updates/main/x/xz-utils/liblzma5_5.4.1-1+deb12u2_amd64.deb, sha256: 3d8c29c8c21ec6007635e1b2591edf98b771c9572a085968f47452b33040f384, size: 205796}
  - {index: apt, name: libmd0, version: 1.0.4-2, file: pool/main/libm/libmd/libmd0_1.0.4-2_amd64.deb, sha256: 03539fd30c509e27101d13a56e52eda9062bdf1aefe337c07ab56def25a13eab, size: 29456}
  - {index: apt, name: libmount1, version: 2.38.1-5+deb12u4, file: pool/updates/main/u/util-linux/libmount1_2.38.1-5+deb12u4_amd64.deb, sha256: 95d66e64efcc91e3fb727d566e6e2c5d4eff03384bf9d18ccd64b21488e4d0cb, size: 166244}
  - {index: apt, name: libnettle8, version: 3.8.1-2, file: pool/main/n/nettle/libnettle8_3.8.1-2_amd64.deb, sha256: 45922e6e289ffd92f0f92d2bb9159e84236ff202d552a461bf10e5335b3f0261, size: 287764}
  - {index: apt, name: libp11-kit0, version: 0.24.1-2, file: pool/main/p/p11-kit/libp11-kit0_0.24.1-2_amd64.deb, sha256: 251330faddbf013f060fcdb41f4b0c037c8a6e89ba7c09b04bfcc4e3f0807b22, size: 345080}
  - {index: apt, name: libpam-modules, version: 1.5.2-6+deb12u3, file: pool/updates/main/p/pam/libpam-modules_1.5.2-6+deb12u3_amd64.deb, sha256: 70df6c0f65623896680c3b1199b980fdac9f2274bdfcb24685eca1100644db1d, size: 293236}
  - {index: apt, name: libpam-modules-bin, version: 1.5.2-6+deb12u3, file: pool/updates/main/p/pam/libpam-modules-bin_1.5.2-6+deb12u3_amd64.deb, sha256: 085074025fc11242d320d0aea861f614e075cf80a273024666b950ffe0411f51, size: 76004}
  - {index: apt, name: libpam-runtime, version: 1.5.2-6+deb12u3, file: pool/updates/main/p/pam/libpam-runtime_1.5.2-6+deb12u3_all.deb, sha256: 7781327aaebee1fc215eeb280385385122a424b964169ca48763f26390aba509, size: 161408}
  - {index: apt, name: libpam0g, version: 1.5.2-6+deb12u3, file: pool/updates/main/p/pam/libpam0g_1.5.2-6+deb12u3_amd64.deb, sha256: 2cc3411d70739d7f09ee8f1dd145903320294e36bf6bda3cb56dd25eb9a8505f, size: 92412}
  - {index: apt, name: libpcre2-8-0, version: 10.42-1+deb12u2, file: pool/updates/main/p/pcre2/libpcre2-8-0_10.42-1+deb12u2_amd64.deb, sha256: d2f7edfcc7689b9e0761c2742cc824ac86a20768bc5e8057818dc6875291fe76, size: 261628}
  - {index: apt, name: libseccomp2, version: 2.5.4-1+deb12u1, file: pool/main/libs/libseccomp/libseccomp2_2.5.4-1+deb12u1_amd64.deb, sha256: 108fe67957ca7cf9ba51d801118a1b37d404bea7b6e365025cd00779e9eca38d, size: 46808}
  - {index: apt, name: libselinux1, version: 3.4-1+b6, file: pool/main/libs/libselinux/libselinux1_3.4-1+b6_amd64.deb, sha256: 2b07f5287b9105f40158b56e4d70cc1652dac56a408f3507b4ab3d061eed425f, size: 73720}
  - {index: apt, name: libsemanage-common, version: 3.4-1, file: pool/main/libs/libsemanage/libsemanage-common_3.4-1_all.deb, sha256: 835f806c21ae25e39053bd3057051640341b0cf08e1db9746fd82e370d82fa30, size: 21632}
  - {index: apt, name: libsemanage2, version: 3.4-1+b5, file: pool/main/libs/libsemanage/libsemanage2_3.4-1+b5_amd64.deb, sha256: fd36d0972866adde5a52269a309fcecd76a8e45e557dd0ecd33aa221cabc2a8c, size: 89884}
  - {index: apt, name: libsepol2, version: 3.4-2.1, file: pool/main/libs/libsepol/libsepol2_3.4-2.1_amd64.deb, sha256: b998946bb9818a97b387a962826caae33bc7fdcb6d706b2782c0470510be6b48, size: 275900}
  - {index: apt, name: libsmartcols1, version: 2.38.1-5+deb12u4, file: pool/updates/main/u/util-linux/libsmartcols1_2.38.1-5+deb12u4_amd64.deb, sha256: ddfca769625cfe74ff5f5ee7382caba0c9818e5a207b8cf36f6a242b537a806e, size: 107148}
  - {index: apt, name: libstdc++6, version: 12.2.0-14+deb12u1, file: pool/main/g/gcc-12/libstdc++6_12.2.0-14+deb12u1_amd64.deb, sha256: 5cd3171216d4ab0fc911cfe9c35509bf2dd8f47761c43b7f6a4296701551a24d, size: 612604}
  - {index: apt, name: libsystemd0, version: 252.39-1~deb12u2, file: pool/main/s/systemd/libsystemd0_252.39-1~deb12u2_amd64.deb, sha256: 013c07514a9e4933b2d5c098018695a6aa42d085dbc483ce2c094a954c8a1b0a, size: 332372}
  - {index: apt, name: libtasn1-6, version: 4.19.0-2+deb12u1, file: pool/main/libt/libtasn1-6/libtasn1-6_4.19.0-2+deb12u1_amd64.deb, sha256: 2c27c613b69be248d09432839ea3d3382f6ee27fabaa65987aa2d884cd00afda, size: 48596}
  - {index: apt, name: libtinfo6, version: 6.4-4, file: pool/main/n/ncurses/libtinfo6_6.4-4_amd64.deb, sha256: 072d908f38f51090ca28ca5afa3b46b2957dc61fe35094c0b851426859a49a51, size: 331352}
  - {index: apt, name: libudev1, version: 252.39-1~deb12u2, file: pool/main/s/systemd/libudev1_252.39-1~deb12u2_amd64.deb, sha256: 6f7e08f11c4809d2e5998c775f7b423ab5ec2ce0309494b4a2615037052245e2, size: 108880}
  - {index: apt, name: libunistring2, version: 1.0-2, file: pool/main/libu/libunistring/libunistring2_1.0-2_amd64.deb, sha256: d466bbfe011d764d793c1d9d777cad9c7cf65b938e11598f27408171ad95a951, size: 436708}
  - {index: apt, name: libuuid1, version: 2.38.1-5+deb12u4, file: pool/updates/main/u/util-linux/libuuid1_2.38.1-5+deb12u4_amd64.deb, sha256: 315500f13c5e74bffd953a7aa4ee5a524dfc3e01f385556953f68eac2f5d13eb, size: 29056}
  - {index: apt, name: libxxhash0, version: 0.8.1-1, file: pool/main/x/xxhash/libxxhash0_0.8.1-1_amd64.deb, sha256: 6c19a5d18c8350744581fbd25d5d29e2b7101053e25aafa4e1ffcc2b505b2f1c, size: 27584}
  - {index: apt, name: libzstd1, version: 1.5.4+dfsg2-5+deb12u1, file: pool/updates/main/libz/libzstd/libzstd1_1.5.4+dfsg2-5+deb12u1_amd64.deb, sha256: 67dc1ee693e5c22b1a2be2bb70d8244b040836ce3f5dd79e006f7806bc3d9f1c, size: 290236}
  - {index: apt, name: login, version: '1:4.13.1+dfsg1-0+deb12u1', file: pool/updates/main/s/shadow/login_4.13.1+dfsg1-0+deb12u1_amd64.deb, sha256: ac9301a38a247104e733d1237de1bf335f7a3c17d390dac7205552e6e5deca58, size: 615184}
  - {index: apt, name: mawk, version: 1.3.4.20200120-3.1, file: pool/main/m/mawk/mawk_1.3.4.20200120-3.1_amd64.deb, sha256: bcbc83f391854ea9d50ce2a4101aacf330de3b8b71d81a798faadba14a157f78, size: 119144}
  - {index: apt, name: ncurses-base, version: 6.4-4, file: pool/main/n/ncurses/ncurses-base_6.4-4_all.deb, sha256: bfd1d89f833c09a28b062ee916495cf69649ca2bf529532476c7b69d75d24909, size: 261308}
  - {index: apt, name: ncurses-bin, version: 6.4-4, file: pool/main/n/ncurses/ncurses-bin_6.4-4_amd64.deb, sha256: 396d6e453aee6d71b7141f0bfb333a6c08a44c64f77632bdf52894ccd123db46, size: 421400}
  - {index: apt, name: passwd, version: '1:4.13.1+dfsg1-0+deb12u1', file: pool/updates/main/s/shadow/passwd_4.13.1+dfsg1-0+deb12u1_amd64.deb, sha256: f20781e7c046a253514c16d0d3ef2acf7961151952cf3d1e3b44f6d05a6f27f9, size: 970124}
  - {index: apt, name: perl-base, version: 5.36.0-7+deb12u4, file: pool/updates/main/p/perl/perl-base_5.36.0-7+deb12u4_amd64.deb, sha256: d7d1943aec9597629bf73075efcc5ef6dc9bda96d78e80d843156ecd448478b8, size: 1609596}
  - {index: apt, name: sed, version: 4.9-1+deb12u1, file: pool/main/s/sed/sed_4.9-1+deb12u1_amd64.deb, sha256: fd557efeee8aae4619c2cb7f68aadccb804322ad4a99ab048aaae5901d253885, size: 329092}
  - {index: apt, name: sysvinit-utils, version: 3.06-4, file: pool/main/s/sysvinit/sysvinit-utils_3.06-4_amd64.deb, sha256: 11790842108768ec52432ea22e7b4f057232813b7c27ef6dfe1aba776a5cb90e, size: 30996}
  - {index: apt, name: tar, version: 1.34+dfsg-1.2+deb12u1, file: pool/main/t/tar/tar_1.34+dfsg-1.2+deb12u1_amd64.deb, sha256: 24fb92e98c2969171f81a8b589263d705f6b1670f95d121cd74c810d4605acc3, size: 836288}
  - {index: apt, name: usr-is-merged, version: 37~deb12u1, file: pool/main/u/usrmerge/usr-is-merged_37~deb12u1_all.deb, sha256: 908b80730d99afe6f59ed7f449827b7047ceeeaa7637c368c03e4912e0a6de99, size: 5616}
  - {index: apt, name: util-linux, version: 2.38.1-5+deb12u4, file: pool/updates/main/u/util-linux/util-linux_2.38.1-5+deb12u4_amd64.deb, sha256: 8ebae6da0fee123e5204defcf0726459b8b7780eebe51a2d9c0c7d7389674485, size: 1177264}
  - {index: apt, name: util-linux-extra, version: 2.38.1-5+deb12u4, file: pool/updates/main/u/util-linux/util-linux-extra_2.38.1-5+deb12u4_amd64.deb, sha256: 21b3b3e3cab69fa0eb0a0d7ff77845b66e0fc3aa7a685c289ad003e8077b0178, size: 111060}
  - {index: apt, name: zlib1g, version: '1:1.2.13.dfsg-1+deb12u1', file: pool/updates/main/z/zlib/zlib1g_1.2.13.dfsg-1+deb12u1_amd64.deb, sha256: ad9f1ea0537a32c9eaecc619563a9db596a5dee33afce8393b1083f22d301e1d, size: 86880}
glibc: '2.36'
apt:
- {index: apt, name: libflac12, version: 1.4.2+ds-2, file: pool/main/f/flac/libflac12_1.4.2+ds-2_amd64.deb, sha256: 4d8431c274eef13ec9ee2c0bf988c34b4342367dec053b7f69a432525be5b1fe, size: 198124, added: true}
- {index: apt, name: libmp3lame0, version: 3.100-6, file: pool/main/l/lame/libmp3lame0_3.100-6_amd64.deb, sha256: b1292c749172e7623547ecf684da57d3ec6ca22109f08b11bbb9e6be6e6beb95, size: 364932, added: true}
- {index: apt, name: libmpg123-0, version: 1.31.2-1+deb12u1, file: pool/main/m/mpg123/libmpg123-0_1.31.2-1+deb12u1_amd64.deb, sha256: a10ad0d59995b859797a5f20d2833672051d0b2c7dab4c71f2e79258b2e3f631, size: 146980, added: true}
- {index: apt, name: libogg0, version: 1.3.5-3, file: pool/main/libo/libogg/libogg0_1.3.5-3_amd64.deb, sha256: f67acb0477aed0354f411172e37af338f3ac6bd4f3766134a2cf5539884b5a28, size: 23412, added: true}
- {index: apt, name: libopus0, version: 1.3.1-3, file: pool/main/o/opus/libopus0_1.3.1-3_amd64.deb, sha256: c172e212f9039e741916aa8e12f3670d1e049dc0c16685325641288c2d83faa7, size: 195192, added: true}
- {index: apt, name: libsndfile1, version: 1.2.0-1+deb12u1, file: pool/main/libs/libsndfile/libsndfile1_1.2.0-1+deb12u1_amd64.deb, sha256: 02dc3f08fe8476e82e005f412e3b7289ff641180f33a9be8073f4bde61c85e8e, size: 196540, added: true}
- {index: apt, name: libvorbis0a, version: 1.3.7-1, file: pool/main/libv/libvorbis/libvorbis0a_1.3.7-1_amd64.deb, sha256: 01c14f9d1109650077a4c5c337c285476a6932d4d448f5a190c2b845724dbf21, size: 93028, added: true}
- {index: apt, name: libvorbisenc2, version: 1.3.7-1, file: pool/main/libv/libvorbis/libvorbisenc2_1.3.7-1_amd64.deb, sha256: 75dd4d6f904c7db82f5112e60d8efea9e81dfedf94e970c5da7af2b3d81643c0, size: 80568, added: true}
conda:
- {index: conda-forge, name: libgomp, version: 16.2.0, file: linux-64/libgomp-16.2.0-he0feb66_7.conda, sha256: 92a0bb350c7be6a4eedcb4e111c60aefd176018e6b1c009a6e025dbe9bbcd758, size: 640566}
- {index: conda-forge, name: _openmp_mutex, version: '4.5', file: linux-64/_openmp_mutex-4.5-20_gnu.conda, sha256: 1dd3fffd892081df9726d7eb7e0dea6198962ba775bd88842135a4ddb4deb3c9, size: 28948}
- {index: conda-forge, name: libgcc, version: 16.2.0, file: linux-64/libgcc-16.2.0-ha9f2e26_7.conda, sha256: e031634c3a928f9594eba868bc46ef5230d6571a364a0c63215b06c4563bfcea, size: 1058444}
- {index: conda-forge, name: liblzma, version: 5.8.3, file: linux-64/liblzma-5.8.3-hb03c661_1.conda, sha256: 9787df8c22a59c9a70d3e5a10db9ad663485e75e9ccc3f09bd092cb7b95e0dab, size: 112995}
- {index: conda-forge, name: xz-tools, version: 5.8.3, file: linux-64/xz-tools-5.8.3-hb03c661_1.conda, sha256: c74fa3eddd3ea648456517948f85068d8a07acad7752fd83c7e95b6cebb7114a, size: 96459}
- {index: conda-forge, name: xz-gpl-tools, version: 5.8.3, file: linux-64/xz-gpl-tools-5.8.3-ha02ee65_1.conda, sha256: ed6dbec5e4f0f71e7ac629b90dc4c9fba38d194cc88eab891c29e461b408977a, size: 40118}
- {index: conda-forge, name: liblzma-devel, version: 5.8.3, file: linux-64/liblzma-devel-5.8.3-hb03c661_1.conda, sha256: adef6e8b60afb684110b06b5310977c6836e1c923ce3ec199f45c0f000b42f20, size: 491970}
- {index: conda-forge, name: xz, version: 5.8.3, file: linux-64/xz-5.8.3-ha02ee65_1.conda, sha256: 547b2392d8f7b76efd4a0970946f6da2a1136ad5fe3dc936af81e02eb7181076, size: 23610}
- {index: conda-forge, name: libzlib, version: 1.3.2, file: linux-64/libzlib-1.3.2-h25fd6f3_3.conda, sha256: eb8a0db0aa570124f7d2a93d7c7f596e3390df5e047818d873baad32985fc736, size: 63713}
- {index: conda-forge, name: tk, version: 8.6.13, file: linux-64/tk-8.6.13-noxft_h1df4ec4_4.conda, sha256: a1a241d172c1ccab067ba245206dd048bc3c2d1b84504b53c9468e99adfc16a1, size: 3566806}
- {index: conda-forge, name: ncurses, version: '6.6', file: linux-64/ncurses-6.6-hdb14827_1.conda, sha256: 5d46557214ed184381dafe835b7c94a474a1c3b307a08a250b1ea4779b44ffb3, size: 911196}
- {index: conda-forge, name: readline, version: '8.3', file: linux-64/readline-8.3-hd6e31c0_1.conda, sha256: 01b3fe073a66e321970d09e04b388708f8cbdca5cdfbfcb7c9eeb470ad10383d, size: 348899}
- {index: conda-forge, name: ca-certificates, version: 2026.10.18, file: noarch/ca-certificates-2026.10.18-hbd8a1cb_0.conda, sha256: d65aa0c8990f34e1e86e6b505c8a149fea6cfbfcccef087a77c0bcb0b4fbe159, size: 129191}
- {index: conda-forge, name: openssl, version: 3.6.5, file: linux-64/openssl-3.6.5-h781a0a9_0.conda, sha256: 9c1533f1cf784f0e250919c0c9762d0b0e6bc727a79290ffb7cea1ceca1d038c, size: 3195299}
- {index: conda-forge, name: libxcrypt, version: 4.4.38, file: linux-64/libxcrypt-4.4.38-h280c20c_0.conda, sha256: f7e9292dd219a6435bbb1223da9586c3e70d66d169c5a92f08db3f2127df04e9, size: 101957}
- {index: conda-forge, name: libuuid, version: 2.42.4, file: linux-64/libuuid-2.42.4-hcfc3c73_0.conda, sha256: f34b8d1de9a2bf62476d8608057d9b8a918d97444236dc53a47128f2fae79041, size: 34442}
- {index: conda-forge, name: libsqlite, version: 3.54.1, file: linux-64/libsqlite-3.54.1-h0737f62_100.conda, sha256: 107ba2f9134b45a6fdaf8d2485f432e3a643fdfaf711a325d0c9139b580b3523, size: 980418}
- {index: conda-forge, name: libnsl, version: 2.0.1, file: linux-64/libnsl-2.0.1-hb9d3cd8_1.conda, sha256: 927fe72b054277cde6cb82597d0fcf6baf127dcbce2e0a9d8925a68f1265eef5, size: 33731}
- {index: conda-forge, name: libffi, version: 3.7.0, file: linux-64/libffi-3.7.0-h81df57d_1.conda, sha256: c8c7583ef063bc3c430f1d48298e5ad24f796a35c22ed5b14183325825a61106, size: 68004}
- {index: conda-forge, name: zstd, version: 1.5.7, file: linux-64/zstd-1.5.7-hb78ec9c_7.conda, sha256: 47d682b9f6d6ec9eb1a6e6c3e75ea6273e899e78fb7fc59f81d39745009fbc60, size: 601301}
- {index: conda-forge, name: ld_impl_linux-64, version: 2.46.1, file: linux-64/ld_impl_linux-64-2.46.1-default_hbd61a6d_103.conda, sha256: 901649b1edbe841fd4ee7e2d491a05184ed540eb01cdae506872f344babc1d28, size: 742109}
- {index: conda-forge, name: bzip2, version: 1.0.8, file: linux-64/bzip2-1.0.8-hda65f42_10.conda, sha256: 1a0d382c515ebf55f8ee1f38c8b81bc95af5c2acc42ad53b66bc5df932032f96, size: 257808}
- {index: conda-forge, name: python, version: 3.8.20, file: linux-64/python-3.8.20-h4a871b0_2_cpython.conda, sha256: 8043dcdb29e1e026d0def1056620d81b24c04f71fd98cc45888c58373b479845, size: 22176012}
pip:
- {index: pip, name: cffi, version: 1.14.6, file: cffi-1.14.6-cp38-cp38-manylinux1_x86_64.whl, sha256: 9f3e33c28cd39d1b655ed1ba7247133b6f7fc16fa16887b120c0c670e35ce346, size: 411734, added: true}
- {index: pip, name: numpy, version: 1.21.2, file: numpy-1.21.2-cp38-cp38-manylinux_2_12_x86_64.manylinux2010_x86_64.whl, sha256: 7fdc7689daf3b845934d67cb221ba8d250fdca20ac0334fea32f7091b93f00d3, size: 15785817, added: true}
- {index: pip, name: pip, version: 25.0.1, file: pip-25.0.1-py3-none-any.whl, sha256: c46efd13b6aa8279f33f2864459c8ce587ea6a1a59ee20de055868d8f7688f7f, size: 1841526}
- {index: pip, name: pycparser, version: '2.20', file: pycparser-2.20-py2.py3-none-any.whl, sha256: 7582ad22678f0fcd81102833f60ef8d0e57288b6b5fb00323d101be910e35705, size: 112041, added: true}
- {index: pip, name: setuptools, version: 58.2.0, file: setuptools-58.2.0-py3-none-any.whl, sha256: 2551203ae6955b9876741a26ab3e767bb3242dafe86a32a749ea0d78b6792f11, size: 946134, added: true}
- {index: pip, name: soundfile, version: 0.10.3.post1, file: SoundFile-0.10.3.post1-py2.py3-none-any.whl, sha256: 2d17e0a6fc2af0d6c1d868bafa5ec80aae6e186a97fec8db07ad6af29842fbc7, size: 21866, added: true}
- {index: pip, name: torch, version: 1.9.1, file: torch-1.9.1-cp38-cp38-manylinux1_x86_64.whl, sha256: 1fb49ca0ca8edefbb3f47f6801482144c3a746ec21a65eb3f0839a1d8fb24705, size: 831410465}
- {index: pip, name: tqdm, version: 4.62.2, file: tqdm-4.62.2-py2.py3-none-any.whl, sha256: 80aead664e6c1672c4ae20dc50e1cdc5e20eeff9b14aa23ecd426375b28be588, size: 76217, added: true}
- {index: pip, name: typing-extensions, version: 3.10.0.2, file: typing_extensions-3.10.0.2-py3-none-any.whl, sha256: f1d25edafde516b146ecd0613dabcc61409817af4766fbbcfb8d1ad4ec441a34, size: 26288, added: true}
replaced:
- {index: pip, name: numpy, version: 1.22.3, file: numpy-1.22.3-cp38-cp38-manylinux_2_17_x86_64.manylinux2014_x86_64.whl, sha256: 3ca688e1b9b95d80250bca34b11a05e389b1420d00e87a0d12dc45f131f704a1, size: 16847205}
- {index: pip, name: typing-extensions, version: 4.1.1, file: typing_extensions-4.1.1-py3-none-any.whl, sha256: 21c85e0fe4b9a155d0799430b0ad741cdce7e359660ccbd8b530613e8df88ce2, size: 26844}
added_conda:
- {index: conda-forge, name: _libgcc_mutex, version: '0.1', file: linux-64/_libgcc_mutex-0.1-conda_forge.tar.bz2, sha256: fe51de6107f9edc7aa4f786a70f4a883943bc9d39b3bb7307c04c41410990726, size: 2562}
- {index: conda-forge, name: libgomp, version: 11.2.0, file: linux-64/libgomp-11.2.0-h1d223b6_10.tar.bz2, sha256: df4c24c76be8b0042bc3d8275794dd8f18f423abf82ff00d4b37428afc220e17, size: 434753}
- {index: conda-forge, name: _openmp_mutex, version: '4.5', file: linux-64/_openmp_mutex-4.5-1_gnu.tar.bz2, sha256: 81c74d38c80345e195106dc3a5b4063b61f2209402bf9f6c7e2abadef4f544a3, size: 22334}
- {index: conda-forge, name: libgcc-ng, version: 11.2.0, file: linux-64/libgcc-ng-11.2.0-h1d223b6_10.tar.bz2, sha256: d988344f4e0b1be087d06b8bccfd03eff0014d847761c91ff7e8fcf058da7c00, size: 906925}
- {index: conda-forge, name: oniguruma, version: 6.9.7.1, file: linux-64/oniguruma-6.9.7.1-h7f98852_0.tar.bz2, sha256: 12377a7c2bb7a551681bed8af85cf583da9135277d22ca3f9338babfaef73cce, size: 418340}
- {index: conda-forge, name: jq, version: '1.6', file: linux-64/jq-1.6-h36c2ea0_1000.tar.bz2, sha256: 00e69aec19174e61c70b652bb62c77c0947a27d6720bda0cb8d5be654020804a, size: 354165}
editable:
- {name: toy, version: '1.0', path: .}
needs:
- package: libsndfile1
  reason: loaded by soundfile
builders:
  toy:
  - {index: pip, name: wheel, version: 0.37.0, file: wheel-0.37.0-py2.py3-none-any.whl, sha256: 21014b2bd93c6d0034b6ba5d35e4eb284340e09d63c59aef6fc14b0f346146fd, size: 35161}
tools:
- {index: pip, name: uv, version: 0.13.15, file: uv-0.13.15-py3-none-manylinux2014_x86_64.manylinux_2_17_x86_64.whl, sha256: 58264a947daa2a6da71cd7d63542c0cb3369e70aec905fa13d936d7c67c93b28, size: 18220893}
- {index: conda-forge, name: micromamba, version: 2.9.0, file: linux-64/micromamba-2.9.0-0.tar.bz2, sha256: 8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd, size: 6988090}
stubs:
- {index: conda-forge, name: cuda-driver-dev_linux-64, version: 12.9.79, file: noarch/cuda-driver-dev_linux-64-12.9.79-h3f2d84a_0.conda, sha256: a15574d966e73135a79d5e6570c87e13accdb44bd432449b5deea71644ad442c, size: 37714}
- {index: conda-forge, name: cuda-nvml-dev, version: 12.9.79, file: linux-64/cuda-nvml-dev-12.9.79-hffce074_1.conda, sha256: 82138fc5a18e0b3204749f8690936976a822d79bac35c525b6fad3554fd19bc3, size: 143347}
