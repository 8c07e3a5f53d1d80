#include "rig/engines/postgres/installation.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "rig/base/child.h"
#include "rig/base/errors.h"

namespace rig {
namespace {

namespace fs = std::filesystem;

constexpr int kOldestVersion = 90500;

bool holds_a_server(const Path& folder) {
  return access((folder / "postgres").c_str(), X_OK) == 0 &&
         access((folder / "initdb").c_str(), X_OK) == 0;
}

}  // namespace

std::string trouble_in(const std::string& log) {
  Strings found;
  for (const std::string& line : split(log, '\n')) {
    // What a server tells those who connect too soon or too late.
    if (line.find("FATAL:  the database system is ") != std::string::npos) continue;
    for (const char* sign :
         {"FATAL:", "PANIC:", "was terminated by", "error", "cannot run", "could not", "invalid"}) {
      if (line.find(sign) == std::string::npos || found.size() == 2) continue;
      found.emplace_back(trim(line));
      break;
    }
  }
  return printable(join(found, "; "));
}

std::vector<Path> Installation::usual_bindirs() {
  std::vector<Path> all;
  std::error_code ignored;
  for (const fs::directory_entry& folder : fs::directory_iterator("/usr/lib/postgresql", ignored))
    all.push_back(folder.path() / "bin");
  for (const fs::directory_entry& folder : fs::directory_iterator("/usr", ignored)) {
    if (folder.path().filename().native().starts_with("pgsql-"))
      all.push_back(folder.path() / "bin");
  }
  std::ranges::sort(all, std::greater(), [](const Path& bindir) {
    return std::atof(split(bindir.parent_path().filename().native(), '-').back().c_str());
  });
  const char* path = std::getenv("PATH");
  for (const std::string& folder : split(path == nullptr ? "" : path, ':')) {
    if (!folder.empty()) all.push_back(fs::absolute(folder));
  }
  return all;
}

Path Installation::default_bindir() {
  for (const Path& folder : usual_bindirs()) {
    if (holds_a_server(folder)) return folder;
  }
  throw Refusal(
      "no PostgreSQL server is installed; run `apt-get install postgresql`, or set "
      "server.bindir to the folder that holds postgres and initdb");
}

Installation::Installation(EventLoop& loop, const Path& bindir) : loop_(loop), bindir_(bindir) {
  if (!holds_a_server(bindir)) {
    throw Refusal("server.bindir: " + in_quotes(bindir.native()) + " lacks postgres or initdb; " +
                  (holds_a_server(bindir / "bin") ? "add /bin to it"
                                                  : "name what `pg_config --bindir` prints"));
  }
  const Output answer = run_command(loop, {postgres(), "--version"});
  int major = 0;
  int minor = 0;
  std::sscanf(answer.out.c_str(), "postgres (%*[^)]) %d.%d", &major,
              &minor);  // a fork has its own name
  version_ = major * 10000 + (major < 10 ? minor * 100 : minor);
  if (version_ < kOldestVersion) {
    throw Refusal("server.bindir: " + postgres().string() + " --version says " +
                  in_quotes(trim(answer.out + answer.err)) +
                  "; use a working PostgreSQL 9.5 or later");
  }
}

// With -C the server checks its options and exits, and needs no cluster.
std::string Installation::objection_to(const std::string& name, const std::string& value) const {
  const Output answer =
      run_command(loop_, {postgres(), "-C", "work_mem", "-D", "/", "-c", "config_file=/dev/null",
                          "-c", "log_line_prefix=", "-c", name + "=" + value});
  if (answer.status == 0) return "";
  const std::size_t fatal = answer.err.find("FATAL:");
  return printable(trim(fatal == std::string::npos ? answer.err : answer.err.substr(fatal + 6)));
}

Path Installation::pristine_data(Nanos timeout, bool has_checksums) {
  std::unique_ptr<Guardian>& made = initdb_[has_checksums];
  if (made) return made->folder() / "data";
  // If it fails, its lock file must stay: see remove_scratch().
  Strings command = {bindir_ / "initdb", "-D", "data", "--noclean", "--nosync", "-A", "trust", "-U",
                     "connrig",          "-E", "UTF8", "--locale=C"};
  if (has_checksums || version_ >= 180000)
    command.emplace_back(has_checksums ? "--data-checksums" : "--no-data-checksums");
  auto initdb = std::make_unique<Guardian>(loop_, [&](const Path&) { execute(command); });
  const std::optional<int> status = initdb->wait(now() + std::max(timeout, 20 * kSecond));
  if (status != 0) {
    throw PointFailure(
        "initdb " +
        (status ? describe_status(*status) : "is stuck, or needs a longer measure.timeout") + ": " +
        trouble_in(initdb->log()) +
        (geteuid() == 0 ? "; it runs as `nobody`, who must be able to read " + bindir_.string()
                        : ""));
  }
  made = std::move(initdb);
  return made->folder() / "data";
}

void add_commit(const Path& bindir, std::map<std::string, std::string>& facts) {
  const std::string commit =
      bindir.empty() ? "" : read_if_there(bindir / ".." / kBuildFolder / kCommitFile);
  if (!commit.empty()) facts["commit"] = trim(commit);
}

bool wants_checksums(const Point& point) {
  const auto is_it = [](const auto& setting) { return lower(setting.first) == "data_checksums"; };
  const auto found = std::ranges::find_if(point.server.settings, is_it);
  try {
    return found != point.server.settings.end() &&
           parse_value({.kind = Kind::kFlag}, found->second.content).number != 0;
  } catch (const Refusal& problem) {
    throw Refusal("server.settings.data_checksums: " + std::string(problem.what()));
  }
}

void ClientProgram::consider(EventLoop& loop, const Path& folder, const std::string& name) {
  const std::string greeting = name + " (PostgreSQL) ";
  if (access((folder / name).c_str(), X_OK) != 0) return;
  const std::string answer = run_command(loop, {folder / name, "--version"}).out;
  if (!answer.starts_with(greeting)) return;
  const std::string found = split(trim(answer.substr(greeting.size())), ' ').front();
  if (strverscmp(found.c_str(), release.c_str()) > 0)
    *this = {folder / name, found, std::atoi(found.c_str())};
}

std::string ClientProgram::pass(Address address) const {
  if (const auto password = address.extract("password"))
    setenv("PGPASSWORD", password.mapped().c_str(), 1);
  // An older libpq knows neither keyword, and so does without.
  std::erase_if(address, [&](const auto& pair) {
    return major < 13 && pair.second == "disable" && pair.first != "sslmode";
  });
  return address.as_dsn();
}

}  // namespace rig
