#include "rig/scenario/dsn.h"

#include <postgresql/libpq-fe.h>

#include <memory>
#include <string_view>

#include "rig/base/errors.h"
#include "rig/base/text.h"

namespace rig {
namespace {

std::string conninfo_quoted(std::string_view value) {
  if (value.find_first_of(" \t\n'\\") == std::string_view::npos) return std::string(value);
  return "'" + join(split(join(split(value, '\\'), "\\\\"), '\''), "\\'") + "'";
}

}  // namespace

std::string redacted_dsn(const std::string& dsn) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(dsn.c_str(), nullptr), PQconninfoFree);
  const std::string remedy = "write \"host=... dbname=...\" or postgresql://USER@HOST/DATABASE";
  if (!options) throw Refusal("it is not a connection string; " + remedy);

  Strings shown;
  bool names_a_server = false;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr || *option->val == '\0') continue;
    // libpq marks passwords with *, and with D what else it would hide, such as SCRAM keys.
    if (*option->dispchar != '\0') continue;
    const std::string keyword = option->keyword;
    const std::string_view value = option->val;
    const bool is_host = keyword == "host" || keyword == "hostaddr";
    // A bare @ or / in a URI's password moves the rest of it into these fields.
    const bool is_address = is_host || keyword == "port" || keyword == "dbname";
    if (is_address && dsn.starts_with("postgres") && value.find('@', 1) != std::string::npos) {
      throw Refusal("the URI has a stray @; in a password write @ as %40, and / as %2F");
    }
    names_a_server |= is_host || keyword == "service";
    shown.push_back(keyword + "=" + conninfo_quoted(value));
  }
  if (!names_a_server) throw Refusal("it names no host, and no default is used; " + remedy);
  return join(shown, " ");
}

}  // namespace rig
