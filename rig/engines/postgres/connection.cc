#include "rig/engines/postgres/connection.h"

#include <postgresql/libpq-fe.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "rig/base/errors.h"

namespace rig {
namespace {

using Result = std::unique_ptr<PGresult, void (*)(PGresult*)>;

struct Keywords {
  explicit Keywords(const Address& address) {
    for (const auto& [name, value] : address) {
      names.push_back(name.c_str());
      values.push_back(value.c_str());
    }
    names.push_back(nullptr);
    values.push_back(nullptr);
  }

  std::vector<const char*> names;
  std::vector<const char*> values;
};

PGconn* start_connecting(const Address& address) {
  const Keywords keywords(address);
  return PQconnectStartParams(keywords.names.data(), keywords.values.data(), 0);
}

}  // namespace

Address Address::from_dsn(const std::string& dsn) {
  const std::unique_ptr<PQconninfoOption, void (*)(PQconninfoOption*)> options(
      PQconninfoParse(dsn.c_str(), nullptr), PQconninfoFree);
  if (!options) throw Refusal("server.dsn is not a connection string");
  Address address;
  for (const PQconninfoOption* option = options.get(); option->keyword != nullptr; ++option) {
    if (option->val != nullptr) address[option->keyword] = option->val;
  }
  return address;
}

void Address::add_setting(const std::string& name, const std::string& value) {
  std::string& options = (*this)["options"];
  options.append(" -c ").append(name).append("=");
  for (const unsigned char c : value) {
    if (std::isspace(c) != 0 || c == '\\') options += '\\';
    options += c;
  }
}

std::string Address::as_dsn() const {
  Strings pairs;
  for (const auto& [name, value] : *this)
    pairs.push_back(name + "='" + join(split(join(split(value, '\\'), "\\\\"), '\''), "\\'") + "'");
  return join(pairs, " ");
}

bool Address::accepts_connections() const {
  Address impatient = *this;
  impatient["connect_timeout"] = "2";
  const Keywords keywords(impatient);
  return PQpingParams(keywords.names.data(), keywords.values.data(), 0) == PQPING_OK;
}

void forget_libpq_environment() {
  const Strings kept = {"PGUSER",    "PGPASS",           "PGSERVICEFILE", "PGSYSCONFDIR", "PGSSL",
                        "PGREQUIRE", "PGCHANNELBINDING", "PGGSS",         "PGKRB"};
  Strings names;
  for (char** entry = environ; *entry != nullptr; ++entry)
    names.push_back(split(*entry, '=').front());
  for (const std::string& name : names) {
    const auto covers = [&](const std::string& start) { return name.starts_with(start); };
    if (name.starts_with("PG") && std::ranges::none_of(kept, covers)) unsetenv(name.c_str());
  }
}

std::string quote_name(const std::string& name) {
  return '"' + join(split(name, '"'), "\"\"") + '"';
}

std::string explain_error(const std::string& message) {
  Strings words = split(printable(message), ' ');
  std::erase(words, "");
  std::string text = join(words, " ");
  const auto says = [&](const char* phrase) { return text.find(phrase) != std::string::npos; };
  if (says("too many clients") || says("connection slots") || says("too many connections")) {
    return "the server's connection table is full; raise max_connections, or lower the counts: " +
           text;
  }
  if (says("unsupported startup parameter")) return kBehindAPooler + (": " + text);
  if (says("could not fork"))
    return "the server cannot fork; raise ulimit -u, or free memory: " + text;
  if (says("Resource temporarily unavailable")) {
    return "the server's listen queue is full; raise net.core.somaxconn, or connect fewer at "
           "once: " +
           text;
  }
  if (says("out of shared memory")) {
    return "the server's lock table is full; raise max_locks_per_transaction, or drop less at "
           "once: " +
           text;
  }
  if (says("closed the connection") || says("terminating connection") || says("no connection to") ||
      says("could not send data") || says("could not receive data")) {
    return "the connection was lost, as when the server crashes or is stopped: " + text;
  }
  return text;
}

Connection::Connection(EventLoop& loop, const Address& address, Done connected)
    : loop_(loop),
      connection_(start_connecting(address), PQfinish),
      done_(std::move(connected)),
      waiting_since_(now()) {
  if (PQstatus(connection_.get()) == CONNECTION_BAD) fail();
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  await_handshake(false);
}

Connection::Connection(EventLoop& loop, const Address& address, Nanos timeout)
    : Connection(loop, address, [] {}) {
  timeout_ = timeout;
  wait_here();
}

Connection::~Connection() = default;

void Connection::fail() const {
  const std::string cause =
      explain_error(error_.empty() ? PQerrorMessage(connection_.get()) : error_);
  if (key_.empty()) throw PointFailure(cause);
  throw PointFailure(key_ + (cause.starts_with("ERROR:") ? ": the server reported " : ": ") +
                     cause);
}

// libpq may close the socket and open another at any step of the handshake.
void Connection::await_handshake(bool readable) {
  const auto step = [this] {
    watch_.reset();
    const PostgresPollingStatusType status = PQconnectPoll(connection_.get());
    if (status == PGRES_POLLING_FAILED) fail();
    if (status != PGRES_POLLING_OK) return await_handshake(status == PGRES_POLLING_READING);
    PQsetnonblocking(connection_.get(), 1);
    watch_.emplace(loop_, PQsocket(connection_.get()));
    complete();
  };
  watch_.emplace(loop_, PQsocket(connection_.get()));
  readable ? watch_->when_readable(step) : watch_->when_writable(step);
}

// The callback may destroy this connection.
void Connection::complete() {
  waiting_since_ = kForever;
  std::exchange(done_, nullptr)();
}

void Connection::begin_request(bool accepted, Done done) {
  error_.clear();
  is_attempt_ = false;
  conflict_ = kNone;
  if (!accepted) fail();
  done_ = std::move(done);
  waiting_since_ = now();
  flush();
}

// The server may have to write before it reads any more.
void Connection::flush() {
  const int unsent = PQflush(connection_.get());
  if (unsent < 0) fail();
  if (unsent > 0) watch_->when_writable([this] { flush(); });
  await_input();
}

void Connection::await_input() {
  if (!std::exchange(awaits_input_, true)) watch_->when_readable([this] { receive(); });
}

void Connection::receive() {
  awaits_input_ = false;
  PGconn* const connection = connection_.get();
  if (PQconsumeInput(connection) == 0) {
    watch_.reset();  // libpq has closed the socket
    fail();
  }
  while (PGnotify* const notification = PQnotifies(connection)) PQfreemem(notification);
  while (waiting_since_ != kForever && PQisBusy(connection) == 0) {
    if (const Result result{PQgetResult(connection), PQclear}) {
      take(result.get());
    } else if (error_.empty()) {
      if (!key_.empty()) await_input();
      return complete();
    } else {
      waiting_since_ = kForever;
      fail();
    }
  }
  await_input();
}

void Connection::take(PGresult* result) {
  const ExecStatusType status = PQresultStatus(result);
  if (status == PGRES_COPY_IN || status == PGRES_COPY_OUT || status == PGRES_COPY_BOTH) {
    error_ = "a script cannot COPY from or to the client; use INSERT or SELECT";
    fail();
  }
  if (status == PGRES_FATAL_ERROR && error_.empty()) {
    const char* const field = PQresultErrorField(result, PG_DIAG_SQLSTATE);
    const std::string_view state = is_attempt_ && field != nullptr ? field : "";
    conflict_ = state == "40P01" ? kDeadlock : state == "40001" ? kSerializationFailure : kNone;
    if (conflict_ == kNone) error_ = PQresultErrorMessage(result);
  }
  for (int row = 0; rows_ && row < PQntuples(result); ++row) {
    Strings& values = rows_->emplace_back();
    for (int i = 0; i < PQnfields(result); ++i) values.emplace_back(PQgetvalue(result, row, i));
  }
}

void Connection::send(const std::string& sql, Done done) {
  begin_request(PQsendQuery(connection_.get(), sql.c_str()) != 0, std::move(done));
}

void Connection::attempt(const std::string& sql, Done done) {
  send(sql, std::move(done));
  is_attempt_ = true;
}

void Connection::fetch(const std::string& sql, const std::function<void(const Rows&)>& done) {
  rows_.emplace();
  send(sql, [this, done] { done(*std::exchange(rows_, std::nullopt)); });
}

Connection::Rows Connection::query(const std::string& sql, const Strings& parameters) {
  std::vector<const char*> values;
  for (const std::string& parameter : parameters) values.push_back(parameter.c_str());
  rows_.emplace();
  if (values.empty()) {
    send(sql, [] {});
  } else {
    begin_request(PQsendQueryParams(connection_.get(), sql.c_str(), values.size(), nullptr,
                                    values.data(), nullptr, nullptr, 0) != 0,
                  [] {});
  }
  wait_here();
  return *std::exchange(rows_, std::nullopt);
}

void Connection::wait_here() {
  if (loop_.run_until([&] { return waiting_since_ == kForever; }, now() + timeout_)) return;
  throw PointFailure("the server does not answer; if it is only slow, raise measure.timeout");
}

bool Connection::is_in_transaction() const {
  return PQtransactionStatus(connection_.get()) != PQTRANS_IDLE;
}

void Connection::require_no_transaction() const {
  if (is_in_transaction())
    throw PointFailure(key_ + ": it leaves a transaction open; end it with COMMIT");
}

void Connection::move_to(EventLoop& loop) {
  watch_.emplace(loop, PQsocket(connection_.get()));
  if (std::exchange(awaits_input_, false)) await_input();
}

int Connection::pid() const { return PQbackendPID(connection_.get()); }

int Connection::version() const { return PQserverVersion(connection_.get()); }

}  // namespace rig
