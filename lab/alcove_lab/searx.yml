# A searx whose one engine is an SQLite table, pages(url, title, text), so that it reaches no network.
general: {debug: false, instance_name: local}
search: {safe_search: 0, autocomplete: "", default_lang: "", ban_time_on_fail: 0, max_ban_time_on_fail: 0, prefer_configured_language: false}
server: {port: PORT, bind_address: 127.0.0.1, secret_key: local, base_url: false, image_proxy: false, http_protocol_version: "1.0", method: GET}
ui:
  static_path: /usr/share/python3-searx/static
  templates_path: /usr/share/python3-searx/templates
  default_theme: oscar
  default_locale: ""
  autofocus: false
  archive_today: false
outgoing: {request_timeout: 30.0}
locales: {en: English}
doi_resolvers: {none: "http://127.0.0.1/"}
default_doi_resolver: none
engines:
  - name: corpus
    engine: sqlite
    shortcut: c
    categories: general
    timeout: 30.0
    database: DATABASE
    query_str: >-
      SELECT url, title, snippet(pages, 2, '', '', '…', 30) AS content FROM pages
      WHERE pages MATCH '"' || replace(replace(:query, '"', ''), ' ', '" OR "') || '"'
      ORDER BY bm25(pages, 0, 5, 1)
