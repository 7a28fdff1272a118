# The report's page, style and script, compiled into the engine.

paddock_embed(paddock_engine ReportHtml ${CMAKE_CURRENT_LIST_DIR}/report/report.html)
paddock_embed(paddock_engine ReportCss ${CMAKE_CURRENT_LIST_DIR}/report/report.css)
foreach(part Text Log Rows Address List Band Page)
  string(TOLOWER ${part} name)
  paddock_embed(paddock_engine Report${part}Js ${CMAKE_CURRENT_LIST_DIR}/report/script/${name}.js)
endforeach()
