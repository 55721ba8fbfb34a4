#include "remote/kerberos.hpp"

#include <fmt/format.h>
#include <gssapi/gssapi_ext.h>
#include <gssapi/gssapi_krb5.h>
#include <openssl/evp.h>
#include <unistd.h>

#include <array>

#include "remote/hadoop_conf.hpp"

namespace sparkwatch {
namespace {

// What one call for a token leaves to be released.
class GssExchange {
 public:
  GssExchange() = default;
  GssExchange(const GssExchange&) = delete;
  GssExchange& operator=(const GssExchange&) = delete;
  ~GssExchange() {
    gss_release_buffer(&minor_, &output_);
    gss_delete_sec_context(&minor_, &context_, GSS_C_NO_BUFFER);
    gss_release_cred(&minor_, &credentials_);
    gss_release_name(&minor_, &client_);
    gss_release_name(&minor_, &service_);
  }

  void log_in(const std::string& keytab, const std::string& principal) {
    if (!principal.empty()) import(principal, GSS_C_NT_USER_NAME, client_);
    // A keytab's tickets stay in memory, apart from any that the user has.
    const std::string cache = fmt::format("MEMORY:sparkwatch {} {}", keytab, principal);
    std::array<gss_key_value_element_desc, 2> places{{{"client_keytab", keytab.c_str()}, {"ccache", cache.c_str()}}};
    const gss_key_value_set_desc store{places.size(), places.data()};
    check(gss_acquire_cred_from(&minor_, client_, GSS_C_INDEFINITE, gss_mech_set_krb5, GSS_C_INITIATE,
                                keytab.empty() ? GSS_C_NO_CRED_STORE : &store, &credentials_, nullptr, nullptr));
  }

  // A plain Kerberos token, as Hadoop's own client sends.
  std::string token_for(const std::string& service) {
    import(service, GSS_C_NT_HOSTBASED_SERVICE, service_);
    check(gss_init_sec_context(&minor_, credentials_, &context_, service_, gss_mech_krb5, 0, 0,
                               GSS_C_NO_CHANNEL_BINDINGS, GSS_C_NO_BUFFER, nullptr, &output_, nullptr, nullptr));
    std::string text((output_.length + 2) / 3 * 4, '\0');
    EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()), static_cast<const unsigned char*>(output_.value),
                    static_cast<int>(output_.length));
    return text;
  }

 private:
  void import(std::string text, gss_OID type, gss_name_t& name) {
    gss_buffer_desc buffer{text.size(), text.data()};
    check(gss_import_name(&minor_, &buffer, type, &name));
  }

  void check(OM_uint32 major) {
    if (GSS_ERROR(major) == 0) return;
    const OM_uint32 detail = minor_;
    OM_uint32 more = 0;
    gss_release_buffer(&minor_, &output_);
    gss_display_status(&minor_, detail != 0 ? detail : major, detail != 0 ? GSS_C_MECH_CODE : GSS_C_GSS_CODE,
                       GSS_C_NO_OID, &more, &output_);
    throw KerberosError(std::string(static_cast<const char*>(output_.value), output_.length));
  }

  OM_uint32 minor_ = 0;
  gss_name_t client_ = GSS_C_NO_NAME;
  gss_name_t service_ = GSS_C_NO_NAME;
  gss_cred_id_t credentials_ = GSS_C_NO_CREDENTIAL;
  gss_ctx_id_t context_ = GSS_C_NO_CONTEXT;
  gss_buffer_desc output_ = GSS_C_EMPTY_BUFFER;
};

}  // namespace

KerberosLogin::KerberosLogin(const StoreSettings& settings) : keytab_(environment_value("KRB5_CLIENT_KTNAME")) {
  for (const std::string prefix : {"spark.history.kerberos.", "spark.kerberos."}) {
    const std::string keytab = settings.spark(prefix + "keytab");
    if (!keytab_.empty() || keytab.empty() || keytab == "none") continue;
    // A person who has run kinit shares the History Server's settings, but may not read its keytab.
    if (access(keytab.c_str(), R_OK) != 0) {
      unreadable_keytab_ = keytab;
      continue;
    }
    keytab_ = keytab;
    principal_ = settings.spark(prefix + "principal");
  }
}

std::string KerberosLogin::authorization(const std::string& host) {
  const std::scoped_lock lock(mutex_);
  try {
    GssExchange exchange;
    exchange.log_in(keytab_, principal_);
    return "Authorization: Negotiate " + exchange.token_for("HTTP@" + host);
  } catch (const std::runtime_error& error) {
    if (!keytab_.empty()) {
      throw KerberosError(fmt::format("Kerberos login from the keytab {} failed: {}", keytab_, error.what()));
    }
    throw KerberosError(fmt::format("Kerberos login from the ticket cache failed: {}; run kinit, or {}", error.what(),
                                    unreadable_keytab_.empty()
                                        ? "set KRB5_CLIENT_KTNAME to a keytab"
                                        : "let this user read the keytab " + unreadable_keytab_));
  }
}

}  // namespace sparkwatch
