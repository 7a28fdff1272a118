# The report's page, style and script, compiled into the engine.

paddock_embed(paddock_engine ReportHtml ${CMAKE_CURRENT_LIST_DIR}/report/report.html)
paddock_embed(paddock_engine ReportCss ${CMAKE_CURRENT_LIST_DIR}/report/report.css)
paddock_embed(paddock_engine ReportJs ${CMAKE_CURRENT_LIST_DIR}/report/report.js)
