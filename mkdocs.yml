# The manual's site, which `make site` builds with Zensical.
site_name: gpuenv
site_description: Container images in which a framework, CUDA, cuDNN and your GPU fit together
docs_dir: build/manual  # from scripts/collect_site.py
site_dir: site
extra_css: [site.css]

theme:
  font: false  # Web fonts would come from another host.
  icon: {logo: material/expansion-card}
  features: [content.code.copy, navigation.footer, navigation.sections, navigation.tabs, search.highlight]
  palette:
    - {media: "(prefers-color-scheme: light)", scheme: default, primary: teal}
    - {media: "(prefers-color-scheme: dark)", scheme: slate, primary: teal}

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
      # The anchors that GitHub makes, so that one link serves both.
      slugify: !!python/object/apply:pymdownx.slugs.slugify {kwds: {case: lower}}

nav:
  - Start:
      - Overview: index.md
      - start/install.md
      - start/tutorial.md
      - project/CHANGELOG.md
  - Guides:
      - guides/fix-an-error.md
      - guides/run-a-repository.md
      - guides/set-up-a-project.md
      - guides/add-a-cuda-extension.md
      - guides/check-an-image.md
      - guides/publish-for-a-lab.md
      - guides/build-a-fleet.md
      - guides/use-a-cluster.md
      - guides/work-offline.md
      - guides/troubleshooting.md
  - Concepts:
      - concepts/stacks.md
      - concepts/locks-and-images.md
      - concepts/certification.md
      - concepts/five-reports.md
      - concepts/hardware.md
      - concepts/performance.md
      - project/SECURITY.md
      - concepts/architecture.md
      - concepts/glossary.md
  - Reference:
      - Commands:
          - reference/cli.md
          - reference/choosing.md
          - reference/building.md
          - reference/running.md
          - reference/publishing.md
          - reference/pulling.md
          - reference/fleets.md
          - reference/cache.md
      - Projects:
          - reference/projects.md
          - reference/repositories.md
          - reference/requirements.md
          - reference/system-packages.md
          - reference/addons.md
          - reference/compiling.md
      - Tests of an image:
          - reference/audit.md
          - reference/certification.md
          - reference/frameworks.md
      - The matrices:
          - reference/support.md
          - reference/matrices.md
          - reference/upkeep.md
      - Limits and formats:
          - reference/faults.md
          - reference/limits.md
          - reference/formats.md
      - For developers:
          - reference/api.md
          - project/CONTRIBUTING.md
