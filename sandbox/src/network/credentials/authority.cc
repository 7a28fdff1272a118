#include "sandbox/src/network/credentials/authority.h"

#include <array>
#include <set>

#include "events/src/base/crypto.h"
#include "events/src/base/fail.h"
#include "events/src/base/io.h"
#include "sandbox/src/network/address.h"
#include "sandbox/src/network/credentials/libssl.h"

namespace paddock {
namespace {

constexpr long kDaySeconds = 86'400;
constexpr std::string_view kHttp11 = "\x08http/1.1";  // As ALPN lists it.
constexpr std::string_view kPemBegin = "-----BEGIN CERTIFICATE-----";
constexpr std::string_view kPemEnd = "-----END CERTIFICATE-----";

// Where Debian, Fedora, SUSE and Alpine keep their roots.
constexpr std::array kSystemRoots = {"/etc/ssl/certs/ca-certificates.crt",
                                     "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
                                     "/etc/ssl/cert.pem"};

const unsigned char* Unsigned(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

struct CertificateSpec {
  std::string name;
  EVP_PKEY* key = nullptr;
  long days = 0;
  std::vector<std::pair<const char*, std::string>> extensions;
};

// With no `issuer` it is its own. Strict verifiers want both key identifiers and a key usage.
SslOwned<X509> Issue(CertificateSpec spec, X509* issuer, EVP_PKEY* issuers_key) {
  const Libssl& ssl = Ssl();
  SslOwned<X509> made(ssl.X509_new());
  X509* const own = made.get();
  if (own == nullptr) return nullptr;
  if (issuer == nullptr) issuer = own;
  bool ok =
      ssl.X509_set_version(own, X509_VERSION_3) == 1 &&
      ssl.ASN1_INTEGER_set_uint64(ssl.X509_get_serialNumber(own), Fingerprint(RandomHex(8))) == 1 &&
      ssl.X509_gmtime_adj(ssl.X509_getm_notBefore(own), -kDaySeconds) != nullptr &&
      ssl.X509_gmtime_adj(ssl.X509_getm_notAfter(own), spec.days * kDaySeconds) != nullptr &&
      ssl.X509_NAME_add_entry_by_txt(ssl.X509_get_subject_name(own), "CN", MBSTRING_ASC,
                                     Unsigned(spec.name), -1, -1, 0) == 1 &&
      ssl.X509_set_issuer_name(own, ssl.X509_get_subject_name(issuer)) == 1 &&
      ssl.X509_set_pubkey(own, spec.key) == 1;
  X509V3_CTX context{};
  ssl.X509V3_set_ctx(&context, issuer, own, nullptr, nullptr, 0);
  spec.extensions.emplace_back("subjectKeyIdentifier", "hash");
  spec.extensions.emplace_back("authorityKeyIdentifier", "keyid:always");
  for (const auto& [name, value] : spec.extensions) {
    const SslOwned<X509_EXTENSION> extension(
        ok ? ssl.X509V3_EXT_nconf(nullptr, &context, name, value.c_str()) : nullptr);
    ok = extension && ssl.X509_add_ext(own, extension.get(), -1) == 1;
  }
  return ok && ssl.X509_sign(own, issuers_key, ssl.EVP_sha256()) > 0 ? std::move(made) : nullptr;
}

// Through a tunnel, npm checks an address's certificate against the name "localhost".
std::string AlternativeNames(const std::string& host) {
  if (!CanonicalAddress(host)) return "DNS:" + host;
  return Cat("IP:", host, IsLoopbackAddress(host) ? ",DNS:localhost" : "");
}

std::string ToPem(const X509& certificate) {
  constexpr size_t kLineBytes = 48;
  std::string der(std::max(Ssl().i2d_X509(&certificate, nullptr), 0), '\0');
  auto* end = reinterpret_cast<unsigned char*>(der.data());
  Ssl().i2d_X509(&certificate, &end);
  std::string pem = Cat(kPemBegin, '\n');
  for (size_t at = 0; at < der.size(); at += kLineBytes)
    pem += Base64(der.substr(at, kLineBytes)) + '\n';
  return Cat(pem, kPemEnd, '\n');
}

// Each certificate once, and nothing else: such a file may hold a private key too.
std::string CertificatesIn(const std::vector<fs::path>& files) {
  std::set<std::string> seen;
  std::string all;
  for (const fs::path& file : std::set(files.begin(), files.end())) {
    const std::string text = ReadFile(file, 16 << 20).value_or("");
    for (size_t at = 0; (at = text.find(kPemBegin, at)) != std::string::npos; ++at) {
      const size_t end = text.find("-----", at + kPemBegin.size());
      if (end == std::string::npos || text.compare(end, kPemEnd.size(), kPemEnd) != 0) continue;
      const auto [pem, fresh] = seen.insert(text.substr(at, end + kPemEnd.size() - at));
      if (fresh) all += *pem + '\n';
    }
  }
  return all;
}

int ChooseHttp11(SSL* /*session*/, const unsigned char** chosen, unsigned char* size,
                 const unsigned char* offered, unsigned int offered_size, void* /*data*/) {
  const std::string_view list(reinterpret_cast<const char*>(offered), offered_size);
  if (list.find(kHttp11) == std::string_view::npos) return SSL_TLSEXT_ERR_NOACK;
  *chosen = Unsigned(kHttp11.substr(1));
  *size = kHttp11.front();
  return SSL_TLSEXT_ERR_OK;
}

SslOwned<SSL_CTX> NewTlsContext() {
  const Libssl& ssl = Ssl();
  SslOwned<SSL_CTX> context(ssl.SSL_CTX_new(ssl.TLS_method()));
  if (!context) return nullptr;
  ssl.SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  ssl.SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_MIN_PROTO_VERSION, TLS1_2_VERSION, nullptr);
  ssl.SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_SESS_CACHE_MODE, SSL_SESS_CACHE_OFF, nullptr);
  // Several records with each system call.
  ssl.SSL_CTX_ctrl(context.get(), SSL_CTRL_SET_READ_AHEAD, 1, nullptr);
  ssl.SSL_CTX_set_default_read_buffer_len(context.get(), size_t{128} << 10U);
  return context;
}

}  // namespace

struct TlsAuthority::State {
  SslOwned<EVP_PKEY> key{Ssl().EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  SslOwned<EVP_PKEY> hosts_key{Ssl().EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256")};
  SslOwned<SSL_CTX> serving = NewTlsContext();
  SslOwned<SSL_CTX> connecting = NewTlsContext();
  SslOwned<X509> certificate;
  std::string bundle;
};

TlsAuthority::TlsAuthority(fs::path roots, std::vector<fs::path> others)
    : roots_(std::move(roots)), others_(std::move(others)) {}

TlsAuthority::~TlsAuthority() = default;

Result<std::string_view> TlsAuthority::Bundle() {
  const std::scoped_lock lock(mutex_);
  if (state_) return state_->bundle;
  if (const Result<Libssl>& loaded = LoadLibssl(); !loaded) return tl::unexpected(loaded.error());
  const Libssl& ssl = Ssl();
  auto state = std::make_unique<State>();
  if (state->key && state->hosts_key && state->serving && state->connecting) {
    state->certificate = Issue({Cat("Paddock proxy authority ", RandomHex(4)),
                                state->key.get(),
                                3650,
                                {{"basicConstraints", "critical,CA:TRUE,pathlen:0"},
                                 {"keyUsage", "critical,keyCertSign,cRLSign"}}},
                               nullptr, state->key.get());
  }
  if (!state->certificate)
    return Fail(Code::kSandboxUnavailable, "OpenSSL could not make the proxy's authority");

  ssl.SSL_CTX_set_num_tickets(state->serving.get(), 0);
  ssl.SSL_CTX_set_ciphersuites(state->serving.get(), "TLS_AES_128_GCM_SHA256");  // The fastest.
  ssl.SSL_CTX_set_alpn_select_cb(state->serving.get(), ChooseHttp11, nullptr);
  SSL_CTX* const connecting = state->connecting.get();
  ssl.SSL_CTX_set_alpn_protos(connecting, Unsigned(kHttp11), kHttp11.size());
  ssl.SSL_CTX_set_verify(connecting, SSL_VERIFY_PEER, nullptr);
  ssl.SSL_CTX_set_default_verify_dir(connecting);
  std::vector<fs::path> files;
  for (const char* system : kSystemRoots) {
    if (files.empty() && ssl.SSL_CTX_load_verify_file(connecting, system) == 1)
      files.emplace_back(system);
  }
  if (!roots_.empty() && !Contains(files, roots_) &&
      ssl.SSL_CTX_load_verify_file(connecting, roots_.c_str()) == 1) {
    files.push_back(roots_);
  }
  files.insert(files.end(), others_.begin(), others_.end());
  state->bundle = ToPem(*state->certificate) + CertificatesIn(files);
  state_ = std::move(state);
  return state_->bundle;
}

TlsSession TlsAuthority::ServeAs(const std::string& host) const {
  const Libssl& ssl = Ssl();
  const SslOwned<X509> certificate = Issue({"Paddock proxy",
                                            state_->hosts_key.get(),
                                            30,
                                            {{"basicConstraints", "critical,CA:FALSE"},
                                             {"keyUsage", "critical,digitalSignature"},
                                             {"extendedKeyUsage", "serverAuth"},
                                             {"subjectAltName", AlternativeNames(host)}}},
                                           state_->certificate.get(), state_->key.get());
  SslOwned<SSL> session(ssl.SSL_new(state_->serving.get()));
  if (!certificate || !session || ssl.SSL_use_certificate(session.get(), certificate.get()) != 1 ||
      ssl.SSL_use_PrivateKey(session.get(), state_->hosts_key.get()) != 1) {
    return nullptr;
  }
  ssl.SSL_set_accept_state(session.get());
  return session;
}

TlsSession TlsAuthority::ConnectTo(const std::string& host) const {
  const Libssl& ssl = Ssl();
  SslOwned<SSL> session(ssl.SSL_new(state_->connecting.get()));
  if (!session) return nullptr;
  ssl.SSL_set_connect_state(session.get());
  X509_VERIFY_PARAM* const wanted = ssl.SSL_get0_param(session.get());
  ssl.X509_VERIFY_PARAM_set_hostflags(wanted, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
  std::string name = host;
  const bool named = CanonicalAddress(host)
                         ? ssl.X509_VERIFY_PARAM_set1_ip_asc(wanted, host.c_str()) == 1
                         : ssl.X509_VERIFY_PARAM_set1_host(wanted, host.data(), host.size()) == 1 &&
                               ssl.SSL_ctrl(session.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME,
                                            TLSEXT_NAMETYPE_host_name, name.data()) == 1;
  return named ? std::move(session) : nullptr;
}

}  // namespace paddock
