#include "events/src/postgres/libpq.h"

#include <dlfcn.h>

#include "events/src/base/fail.h"

namespace paddock::postgres {
namespace {

Result<Libpq> BindLibpq() {
  const auto missing = [](std::string_view cause) {
    return Fail(Code::kStorage, "a log in PostgreSQL needs libpq 14 or later (", cause,
                "); install it, on Debian as the package libpq5");
  };
  void* const library = ::dlopen("libpq.so.5", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) return missing(::dlerror());
  const char* lacking = nullptr;
  const auto bind = [&]<typename Function>(Function& function, const char* name) {
    function = reinterpret_cast<Function>(::dlsym(library, name));
    if (function == nullptr) lacking = name;
  };
  Libpq pq{};
  bind(pq.conninfo_parse, "PQconninfoParse");
  bind(pq.conninfo, "PQconninfo");
  bind(pq.host, "PQhost");
  bind(pq.conninfo_free, "PQconninfoFree");
  bind(pq.connectdb_params, "PQconnectdbParams");
  bind(pq.finish, "PQfinish");
  bind(pq.status, "PQstatus");
  bind(pq.error_message, "PQerrorMessage");
  bind(pq.connection_used_password, "PQconnectionUsedPassword");
  bind(pq.ssl_in_use, "PQsslInUse");
  bind(pq.socket, "PQsocket");
  bind(pq.setnonblocking, "PQsetnonblocking");
  bind(pq.set_notice_processor, "PQsetNoticeProcessor");
  bind(pq.enter_pipeline_mode, "PQenterPipelineMode");
  bind(pq.exit_pipeline_mode, "PQexitPipelineMode");
  bind(pq.pipeline_sync, "PQpipelineSync");
  bind(pq.send_query, "PQsendQuery");
  bind(pq.send_query_params, "PQsendQueryParams");
  bind(pq.flush, "PQflush");
  bind(pq.consume_input, "PQconsumeInput");
  bind(pq.is_busy, "PQisBusy");
  bind(pq.get_result, "PQgetResult");
  bind(pq.result_status, "PQresultStatus");
  bind(pq.result_error_field, "PQresultErrorField");
  bind(pq.ntuples, "PQntuples");
  bind(pq.getvalue, "PQgetvalue");
  bind(pq.getlength, "PQgetlength");
  bind(pq.getisnull, "PQgetisnull");
  bind(pq.clear, "PQclear");
  if (lacking != nullptr) return missing(Cat("this one lacks ", lacking));
  return pq;
}

}  // namespace

const Result<Libpq>& LoadLibpq() {
  // Never destroyed, since an engine's threads may outlive main.
  static const auto* const kLoaded = new Result<Libpq>(BindLibpq());
  return *kLoaded;
}

}  // namespace paddock::postgres
