#pragma once

// A point: one combination of a sweep, checked and with every default filled in.

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace rig {

struct Value {
  std::string text;     // the canonical spelling, which is safe to show
  double number = 0;    // durations in nanoseconds, pool sizes in 8 kB pages, booleans 0 or 1
  std::string content;  // what `text` stands for: a script's SQL, a DSN with its password
  bool is_default = false;
  int copy = 1;  // 2 for the second time that a sweep lists a variant, and so on

  std::string label() const;
};

class Settings : public std::map<std::string, Value, std::less<>> {
 public:
  // Null if the key has no value, and also if it has only its default.
  const Value* given(std::string_view key) const;
  // These throw std::out_of_range for a key without a value.
  const Value& value(std::string_view key) const;
  const std::string& text(std::string_view key) const { return value(key).text; }
  double number(std::string_view key) const { return value(key).number; }
  std::int64_t integer(std::string_view key) const { return number(key); }
  bool flag(std::string_view key) const { return number(key) != 0; }
  std::string text_or_nothing(std::string_view key) const { return contains(key) ? text(key) : ""; }
  // The keys that start with `prefix`, without it.
  Settings under(std::string_view prefix) const;
};

// One [groups.NAME] table.
struct Group : Settings {
  std::string name;

  int count() const { return integer("count"); }
  bool is_idle() const { return text("workload") == "idle"; }
  bool is_paced() const { return contains("rate") || contains("think_time"); }
  // The CPUs that its backends are pinned to in turn; empty if they are not.
  std::vector<int> cpus() const;
};

struct Point {
  Settings settings;
  std::vector<Value> coordinates;  // one per axis; without text where the axis does not apply
  // It, or another point of its case, has several active backends. All of those points are then run
  // alike, so that a line from one backend to many shows nothing but their number.
  bool is_busy = false;

  // The groups that have backends, by name.
  std::vector<Group> groups() const;
  std::string case_name() const { return settings.text_or_nothing("case"); }
  std::int64_t backends() const;
  std::int64_t active_backends() const;
  bool pins_two_to_one_cpu() const;  // of the active backends
};

// A swept key, or `case`.
struct Axis {
  std::string key;
  bool is_numeric = false;  // a line is fitted along it; otherwise its values are variants
};

// "groups.crowd.count = 250, server.release = 13", or "the only point".
std::string describe(const Point& point, const std::vector<Axis>& axes);

}  // namespace rig
