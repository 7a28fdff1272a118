// The system's libssl, loaded when a command first has a credential. Linked into the program, its
// tables would have to be relocated at every start.
#pragma once

#include <memory>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <paddock/result.h>

namespace paddock {

// clang-format off
#define PADDOCK_LIBSSL_FUNCTIONS(F) \
  F(ASN1_INTEGER_set_uint64) F(BIO_clear_flags) F(BIO_get_data) F(BIO_meth_new) \
  F(BIO_meth_set_ctrl) F(BIO_meth_set_read) F(BIO_meth_set_write) F(BIO_new) F(BIO_set_data) \
  F(BIO_set_flags) F(BIO_set_init) F(ERR_clear_error) F(ERR_peek_error) \
  F(ERR_reason_error_string) F(EVP_PKEY_Q_keygen) F(EVP_PKEY_free) F(EVP_sha256) \
  F(OPENSSL_init_ssl) F(SSL_CTX_ctrl) F(SSL_CTX_free) F(SSL_CTX_load_verify_file) F(SSL_CTX_new) \
  F(SSL_CTX_set_alpn_protos) F(SSL_CTX_set_alpn_select_cb) F(SSL_CTX_set_ciphersuites) \
  F(SSL_CTX_set_default_read_buffer_len) F(SSL_CTX_set_default_verify_dir) \
  F(SSL_CTX_set_num_tickets) F(SSL_CTX_set_options) F(SSL_CTX_set_verify) F(SSL_ctrl) \
  F(SSL_do_handshake) F(SSL_free) F(SSL_get0_param) F(SSL_get_error) F(SSL_get_servername) \
  F(SSL_get_verify_result) F(SSL_is_init_finished) F(SSL_new) F(SSL_read_ex) \
  F(SSL_set_accept_state) F(SSL_set_bio) F(SSL_set_connect_state) F(SSL_shutdown) \
  F(SSL_use_PrivateKey) F(SSL_use_certificate) F(SSL_write_ex) F(TLS_method) \
  F(X509V3_EXT_nconf) F(X509V3_set_ctx) F(X509_EXTENSION_free) F(X509_NAME_add_entry_by_txt) \
  F(X509_VERIFY_PARAM_set1_host) F(X509_VERIFY_PARAM_set1_ip_asc) \
  F(X509_VERIFY_PARAM_set_hostflags) F(X509_add_ext) F(X509_free) F(X509_get_serialNumber) \
  F(X509_get_subject_name) F(X509_getm_notAfter) F(X509_getm_notBefore) F(X509_gmtime_adj) \
  F(X509_new) F(X509_set_issuer_name) F(X509_set_pubkey) F(X509_set_version) F(X509_sign) \
  F(X509_verify_cert_error_string) F(i2d_X509)
// clang-format on

// Each has the name and the type that OpenSSL gives it.
struct Libssl {
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define PADDOCK_DECLARE(name) decltype(&::name) name;
  PADDOCK_LIBSSL_FUNCTIONS(PADDOCK_DECLARE)  // NOLINT(readability-identifier-naming)
#undef PADDOCK_DECLARE
};

// Fails with kSandboxUnavailable. Thread-safe.
[[nodiscard]] const Result<Libssl>& LoadLibssl();

// For code that runs only once that has succeeded.
inline const Libssl& Ssl() { return *LoadLibssl(); }

struct SslDeleter {
  void operator()(EVP_PKEY* key) const { Ssl().EVP_PKEY_free(key); }
  void operator()(SSL* session) const { Ssl().SSL_free(session); }
  void operator()(SSL_CTX* context) const { Ssl().SSL_CTX_free(context); }
  void operator()(X509* certificate) const { Ssl().X509_free(certificate); }
  void operator()(X509_EXTENSION* extension) const { Ssl().X509_EXTENSION_free(extension); }
};

template <typename T>
using SslOwned = std::unique_ptr<T, SslDeleter>;

}  // namespace paddock
