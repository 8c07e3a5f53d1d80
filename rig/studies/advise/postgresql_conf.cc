#include "rig/studies/advise/postgresql_conf.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <cstring>

#include "rig/base/errors.h"
#include "rig/scenario/limits.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kDeepest = 10;  // as in the server
constexpr int kMaxIncludes = 10'000;
constexpr std::size_t kMaxBytes = 64 << 20;  // in all
constexpr char kAutoConf[] = "postgresql.auto.conf";
constexpr char kDataDirectory[] = "data_directory";

Refusal refusal(const std::string& place, const std::string& name, const std::string& problem) {
  return Refusal(fmt::format("{}: {}: {}", printable(place), name, problem));
}

const std::map<std::string, Strings>& choices() {
  static const std::map<std::string, Strings> all = {
      {"huge_pages", {"on", "off", "try"}},
      {"fsync", {"on", "off"}},
      {"synchronous_commit", {"on", "off", "local", "remote_write", "remote_apply"}},
      {"wal_level", {"minimal", "replica", "logical"}},
      {"default_transaction_isolation",
       {"read committed", "repeatable read", "serializable", "read uncommitted"}}};
  return all;
}

std::string checked_value(const std::string& name, const ConfValue& value) {
  const std::map<std::string, std::pair<double, double>> ranges = {
      {"shared_buffers", {16, INT32_MAX / 2}},
      {"max_connections", {1, kMaxBackends}},
      {"max_locks_per_transaction", {10, INT32_MAX}},
      {"max_prepared_transactions", {0, kMaxBackends}}};
  try {
    if (is_choice(name)) return checked_choice(name, value.text);
  } catch (const Refusal& problem) {
    throw refusal(value.place, name, problem.what());
  }
  const bool is_pages = name == "shared_buffers";
  const std::optional<double> number = conf_integer(value.text, is_pages);
  if (!number) {
    throw refusal(value.place, name,
                  is_pages ? "the value cannot be read; write a size such as 8GB, in kB, MB, GB or "
                             "TB, with exactly those capitals"
                           : "the value cannot be read; write a plain number");
  }
  const auto [least, most] = ranges.at(name);
  if (*number >= least && *number <= most) return std::to_string(std::llround(*number));
  throw refusal(value.place, name,
                fmt::format("the value is out of range; the server takes {:.0f} to {:.0f}{}", least,
                            most, is_pages ? " pages of 8 kB" : ""));
}

// The server refuses such a line too, and here its setting would silently get the default.
void refuse_if_misspelt(const std::string& text, const ConfLine& line, const std::string& place) {
  const Strings& names = settings_that_matter();
  if (std::ranges::count(names, line.name) != 0 || line.name == "log_connections" ||
      line.name.find('.') != std::string::npos)
    return;
  std::string meant = closest(line.name, names);
  std::string start = lower(text.substr(0, text.find_first_of("#'=")));
  std::ranges::replace_if(
      start, [](char c) { return c == '-' || c == ' '; }, '_');
  for (const std::string& name : names) {
    if ((line.name.empty() || !line.problem.empty()) && name != "fsync" &&
        start.find(name) != std::string::npos)
      meant = name;
  }
  if (!meant.empty())
    throw refusal(place, meant,
                  "the line looks meant for this setting, and the server would refuse it; write " +
                      meant + " = VALUE");
}

// As packages name their folders: /var/lib/postgresql/13/main, /var/lib/pgsql/13/data, or the
// cluster 13/main.
std::string release_in_path(const std::string& path) {
  const Strings parts = split(path, '/');
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const bool is_number =
        parts[i].size() <= 3 && parts[i].find_first_not_of("0123456789.") == std::string::npos;
    if (is_number && release_number(parts[i]) >= 9 &&
        (i == 0 || parts[i - 1] == "postgresql" || parts[i - 1] == "pgsql"))
      return parts[i];
  }
  return "";
}

class Reader {
 public:
  explicit Reader(Conf& conf) : conf_(conf) {}

  void read(const Path& file) {
    std::string text = read_file(file, kMaxBytes);
    bytes_ += text.size();
    if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
    const std::string start = text.substr(0, 8);
    if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF") ||
        start.find('\0') != std::string::npos)
      throw Refusal(printable(file.native()) +
                    ":1: the file is UTF-16, or no text; save it as UTF-8");
    if (text.find('\n') == std::string::npos && trim(text).find('\r') != std::string::npos)
      throw Refusal(printable(file.native()) +
                    ":1: its lines end in CR alone; save it with LF or CRLF");
    open_.push_back(file);
    int number = 0;
    for (const std::string& line : split(text, '\n')) {
      const ConfLine read(line);
      refuse_if_misspelt(line, read, fmt::format("{}:{}", file.native(), ++number));
      obey(read, file, number);
    }
    open_.pop_back();
  }

 private:
  void obey(const ConfLine& line, const Path& file, int number) {
    const bool includes =
        line.name == "include" || line.name == "include_if_exists" || line.name == "include_dir";
    if (line.name == kDataDirectory && line.problem.empty()) conf_.values[line.name] = {line.value};
    const bool is_a_path = line.name == kDataDirectory || line.name == "hba_file" ||
                           line.name == "ident_file" || line.name == "cluster_name";
    if (is_a_path && conf_.release.empty()) conf_.release = release_in_path(line.value);
    if (!includes && std::ranges::count(settings_that_matter(), line.name) == 0) return;
    const std::string place = fmt::format("{}:{}", file.native(), number);
    if (!line.problem.empty()) throw refusal(place, line.name, line.problem);
    if (!includes) {
      conf_.values[line.name] = {line.value, place};
      return;
    }
    if (trim(line.value).empty())
      throw refusal(place, line.name, "the name is empty; give one, or remove the line");
    const Path target = (file.parent_path() / line.value).lexically_normal();
    if (access(target.c_str(), R_OK) != 0) {
      // The server's own user may be allowed what we are not.
      if (errno == EACCES || line.name != "include_if_exists")
        pass_over(place, target, std::strerror(errno));
      return count(place, line.name);
    }
    if (line.name != "include_dir") return include(target, place, line.name);
    count(place, line.name);
    for (const Path& each : files_in(target, place)) {
      access(each.c_str(), R_OK) == 0 ? include(each, place, line.name)
                                      : pass_over(place, each, std::strerror(errno));
    }
  }

  static std::vector<Path> files_in(const Path& folder, const std::string& place) {
    std::vector<Path> files;
    std::error_code error;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
      const std::string name = entry.path().filename();
      std::error_code ignored;
      if (name.ends_with(".conf") && !name.starts_with('.') && !entry.is_directory(ignored))
        files.push_back(entry.path());
    }
    if (error)
      throw refusal(place, "include_dir",
                    "it names no folder that can be listed; for a file, use include");
    std::ranges::sort(files);
    return files;
  }

  void include(const Path& file, const std::string& place, const std::string& directive) {
    count(place, directive);
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored) && file != "/dev/null")
      throw refusal(place, directive, "it names no plain file; for a folder, use include_dir");
    if (std::ranges::any_of(
            open_, [&](const Path& outer) { return fs::equivalent(outer, file, ignored); }))
      throw refusal(place, directive,
                    in_quotes(file.native()) +
                        " is already being read, so the includes form a loop; remove one");
    if (open_.size() > kDeepest)
      throw refusal(place, directive,
                    "includes nest over 10 deep, which the server refuses too; use fewer levels");
    read(file);
  }

  // A few files that each include the next many times would take for ever.
  void count(const std::string& place, const std::string& directive) {
    if (++includes_ > kMaxIncludes || bytes_ > kMaxBytes)
      throw refusal(place, directive,
                    "there are over 10,000 includes, or 64 MB in them; include each file once");
  }

  void pass_over(const std::string& place, const Path& file, const std::string& cause) {
    const std::string warning = fmt::format(
        "{}: the included {} cannot be read ({}), so what it sets is left out; copy it there if it "
        "matters",
        printable(place), in_quotes(file.native()), cause);
    if (std::ranges::count(conf_.warnings, warning) == 0) conf_.warnings.push_back(warning);
  }

  Conf& conf_;
  std::vector<Path> open_;
  int includes_ = 0;
  std::size_t bytes_ = 0;
};

std::string release_near(const Path& folder, const Path& data) {
  for (const Path& file : {folder / "PG_VERSION", data / "PG_VERSION"}) {
    std::error_code ignored;
    if (!fs::is_regular_file(file, ignored)) continue;
    if (std::string release = release_in_path(std::string(trim(read_if_there(file))) + "/");
        !release.empty())
      return release;
  }
  return release_in_path(fs::absolute(folder).lexically_normal());
}

}  // namespace

const Strings& settings_that_matter() {
  static const Strings names = {"shared_buffers",
                                "max_connections",
                                "max_locks_per_transaction",
                                "max_prepared_transactions",
                                "huge_pages",
                                "fsync",
                                "synchronous_commit",
                                "wal_level",
                                "default_transaction_isolation"};
  return names;
}

bool is_choice(const std::string& name) { return choices().contains(name); }

std::string checked_choice(const std::string& name, const std::string& text) {
  const std::map<std::string, std::string> synonyms = {
      {"true", "on"},   {"yes", "on"},          {"1", "on"},
      {"false", "off"}, {"no", "off"},          {"0", "off"},
      {"off", "off"},   {"archive", "replica"}, {"hot_standby", "replica"}};
  const Strings& all = choices().at(name);
  std::string word = lower(trim(text));
  if (std::ranges::count(all, word) != 0) return word;
  const bool may_be_cut_short = name == "fsync" && !word.empty() && word != "o";  // a plain Boolean
  for (const auto& [synonym, meant] : synonyms) {
    const bool matches = may_be_cut_short ? synonym.starts_with(word) : synonym == word;
    if (matches && std::ranges::count(all, meant) != 0) return meant;
  }
  throw Refusal("the value cannot be read; write " + list_in_words(all, "or"));
}

double release_number(const std::string& release) {
  return release == "next" ? 1000 : std::atof(release.c_str());
}

std::string default_setting(const std::string& name, const std::string& release) {
  const double number = release == "next" ? 18 : release_number(release);
  if (name == "shared_buffers") return number >= 15 ? "16384" : "1024";
  if (name == "max_connections") return "100";
  if (name == "max_locks_per_transaction") return number >= 19 ? "128" : "64";
  if (name == "huge_pages") return number >= 9.4 ? "try" : "off";
  if (name == "fsync" || name == "synchronous_commit") return "on";
  if (name == "wal_level") return number >= 10 ? "replica" : "minimal";
  if (name == "default_transaction_isolation") return "read committed";
  return "0";
}

Conf read_postgresql_conf(Path file) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) file /= "postgresql.conf";
  Conf conf;
  Reader reader(conf);
  reader.read(file);

  // ALTER SYSTEM writes in the data directory. Whoever copies the files puts them together.
  const Path folder = file.parent_path();
  const auto elsewhere = conf.values.extract(kDataDirectory);
  const Path data = elsewhere ? folder / elsewhere.mapped().text : folder;
  const Path altered = access((data / kAutoConf).c_str(), R_OK) == 0 || !is_file(folder / kAutoConf)
                           ? data / kAutoConf
                           : folder / kAutoConf;
  if (fs::is_regular_file(altered, ignored) && access(altered.c_str(), R_OK) == 0) {
    reader.read(altered);
    conf.values.erase(kDataDirectory);
  } else if (elsewhere || is_file(altered)) {
    conf.warnings.push_back(
        fmt::format("{} cannot be read, so what ALTER SYSTEM has set is left out; copy it from the "
                    "data directory to beside {}",
                    kAutoConf, printable(file.native())));
  }
  // The server never looks at a value that a later line replaces.
  for (auto& [name, value] : conf.values) {
    if (!std::ranges::all_of(value.text, is_ascii))
      throw refusal(value.place, name, std::string("the value ") + kNotAscii);
    value.text = checked_value(name, value);
  }
  if (!conf.values.contains("shared_buffers") && !conf.values.contains("max_connections")) {
    conf.warnings.push_back(printable(file.native()) +
                            " sets neither shared_buffers nor max_connections, so the defaults "
                            "apply; check that it is the right file");
  }
  if (std::string near = release_near(folder.empty() ? "." : folder, data); !near.empty())
    conf.release = near;
  for (const Path& each : {data / "standby.signal", folder / "standby.signal",
                           data / "recovery.conf", folder / "recovery.conf"}) {
    if (is_file(each)) conf.standby_file = each;
  }
  return conf;
}

}  // namespace rig
