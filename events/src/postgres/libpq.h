// The part of libpq that Paddock uses, as its stable ABI has it since version 14. It is loaded at
// the first use, so that neither a build nor a start on SQLite needs it.
#pragma once

#include <paddock/result.h>

namespace paddock::postgres {

struct Libpq {
  struct Conn;
  struct Res;
  struct Option {
    char *keyword, *envvar, *compiled, *val, *label, *dispchar;
    int dispsize;
  };

  static constexpr int kConnectionOk = 0;
  static constexpr int kCommandOk = 1;
  static constexpr int kTuplesOk = 2;
  static constexpr int kPipelineSync = 10;

  // Each is the function "PQ" followed by its name in camel case.
  Option* (*conninfo_parse)(const char* text, char** error);
  Option* (*conninfo)(Conn*);
  char* (*host)(const Conn*);
  void (*conninfo_free)(Option*);
  Conn* (*connectdb_params)(const char* const* keys, const char* const* values, int expand);
  void (*finish)(Conn*);
  int (*status)(const Conn*);
  char* (*error_message)(const Conn*);
  int (*connection_used_password)(const Conn*);
  int (*ssl_in_use)(Conn*);
  int (*socket)(const Conn*);
  int (*setnonblocking)(Conn*, int on);
  void* (*set_notice_processor)(Conn*, void (*)(void*, const char*), void*);
  int (*enter_pipeline_mode)(Conn*);
  int (*exit_pipeline_mode)(Conn*);
  int (*pipeline_sync)(Conn*);
  int (*send_query)(Conn*, const char* sql);
  int (*send_query_params)(Conn*, const char* sql, int count, const unsigned* types,
                           const char* const* values, const int* lengths, const int* formats,
                           int result_format);
  int (*flush)(Conn*);
  int (*consume_input)(Conn*);
  int (*is_busy)(Conn*);
  Res* (*get_result)(Conn*);
  int (*result_status)(const Res*);
  char* (*result_error_field)(const Res*, int field);
  int (*ntuples)(const Res*);
  char* (*getvalue)(const Res*, int row, int column);
  int (*getlength)(const Res*, int row, int column);
  int (*getisnull)(const Res*, int row, int column);
  void (*clear)(Res*);
};

// The library, or why it cannot be had. It is never unloaded.
const Result<Libpq>& LoadLibpq();

}  // namespace paddock::postgres
