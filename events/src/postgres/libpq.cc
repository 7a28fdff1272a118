#include "events/src/postgres/libpq.h"

#include "events/src/base/fail.h"
#include "events/src/base/shared_library.h"

namespace paddock::postgres {
namespace {

Result<Libpq> BindLibpq() {
  const auto missing = [](std::string_view cause) {
    return Fail(Code::kStorage, "a log in PostgreSQL needs libpq 14 or later (", cause,
                "); install it, on Debian as the package libpq5");
  };
  SharedLibrary library("libpq.so.5");
  Libpq pq{};
  library.Bind(pq.conninfo_parse, "PQconninfoParse");
  library.Bind(pq.conninfo, "PQconninfo");
  library.Bind(pq.host, "PQhost");
  library.Bind(pq.conninfo_free, "PQconninfoFree");
  library.Bind(pq.connectdb_params, "PQconnectdbParams");
  library.Bind(pq.finish, "PQfinish");
  library.Bind(pq.status, "PQstatus");
  library.Bind(pq.error_message, "PQerrorMessage");
  library.Bind(pq.connection_used_password, "PQconnectionUsedPassword");
  library.Bind(pq.ssl_in_use, "PQsslInUse");
  library.Bind(pq.socket, "PQsocket");
  library.Bind(pq.setnonblocking, "PQsetnonblocking");
  library.Bind(pq.set_notice_processor, "PQsetNoticeProcessor");
  library.Bind(pq.enter_pipeline_mode, "PQenterPipelineMode");
  library.Bind(pq.exit_pipeline_mode, "PQexitPipelineMode");
  library.Bind(pq.pipeline_sync, "PQpipelineSync");
  library.Bind(pq.send_query, "PQsendQuery");
  library.Bind(pq.send_query_params, "PQsendQueryParams");
  library.Bind(pq.flush, "PQflush");
  library.Bind(pq.consume_input, "PQconsumeInput");
  library.Bind(pq.is_busy, "PQisBusy");
  library.Bind(pq.get_result, "PQgetResult");
  library.Bind(pq.result_status, "PQresultStatus");
  library.Bind(pq.result_error_field, "PQresultErrorField");
  library.Bind(pq.ntuples, "PQntuples");
  library.Bind(pq.getvalue, "PQgetvalue");
  library.Bind(pq.getlength, "PQgetlength");
  library.Bind(pq.getisnull, "PQgetisnull");
  library.Bind(pq.clear, "PQclear");
  if (!library.fault().empty()) return missing(library.fault());
  return pq;
}

}  // namespace

const Result<Libpq>& LoadLibpq() {
  // Never destroyed, since an engine's threads may outlive main.
  static const auto* const kLoaded = new Result<Libpq>(BindLibpq());
  return *kLoaded;
}

}  // namespace paddock::postgres
