import shutil

from gpuenv.certify import keep_certificate, kept_certificates, write_certificate
from gpuenv.image_identity import ImageContent
from gpuenv.use.account import Account
from support.published import certificate_for

CONTENT = ImageContent(diff_ids=())


def test_a_certificate_outlasts_the_cache_and_one_that_was_kept_there_is_still_found(cache):
    earlier, later = certificate_for(CONTENT), certificate_for(CONTENT, day=1)
    write_certificate(earlier, cache / "certificates" / CONTENT.digest.removeprefix("sha256:") / earlier.file_name)
    keep_certificate(later)
    assert kept_certificates(CONTENT) == (earlier, later)
    shutil.rmtree(cache)
    assert kept_certificates(CONTENT) == (later,)


def test_a_home_that_is_in_the_cache_stays_in_use(cache, data_folder):
    (cache / "homes/5").mkdir(parents=True)
    assert Account("ada", 5, 5, ()).lasting_home() == cache / "homes/5"
    assert Account("bob", 6, 6, ()).lasting_home() == data_folder / "homes/6"
