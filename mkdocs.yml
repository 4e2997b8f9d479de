site_name: whyrec
# Links name .html files, so that the built site also opens from disk.
use_directory_urls: false
strict: true
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - tutorial.md
  - tour.md
  - How to:
      - own-data.md
      - explanations.md
      - photos.md
      - weekly-lists.md
      - product-pages.md
      - own-model.md
      - energy.md
      - platforms.md
      - gpu-and-cluster.md
  - models.md
  - figures.md
  - papers.md
  - Reference:
      - api.md
      - reference/functions.md
      - reference/runs.md
      - reference/classes.md
      - reference/tsetlin.md
  - architecture.md

# The site contacts nothing. This theme brings its fonts, but would load highlight.js from a CDN.
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
extra_css: [style.css]

markdown_extensions:
  - pymdownx.highlight: {noclasses: true}
  - pymdownx.superfences
  - pymdownx.arithmatex: {generic: true}
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [core]
          options:
            docstring_style: google
            docstring_options: {returns_multiple_items: false, returns_named_value: false}
            docstring_section_style: list
            # Members without a docstring are hidden too.
            filters: ["!^_", "!^(recommender|ranker|audience_of)$"]
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_labels: false
            show_root_heading: true
            show_source: false
