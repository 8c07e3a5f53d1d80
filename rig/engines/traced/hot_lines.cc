#include "rig/engines/traced/hot_lines.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>

namespace rig::traced {
namespace {

constexpr std::size_t kLineSize = 64;
constexpr std::size_t kMostStructures = 60;
constexpr std::size_t kMostInDetail = 24;
constexpr std::size_t kMostPlaces = 4;  // that write, and as many that read

struct Sum {
  void add(const SiteTraffic& site) {
    transfers += site.transfers;
    lost_ns += 1.0 * site.lost / sim::kNanosecond;
    bytes[site.writes] |= site.bytes;
  }

  double transfers = 0;
  double lost_ns = 0;
  std::uint64_t bytes[2] = {};  // read, and written
};

struct Structure : Sum {
  std::map<std::uint32_t, Sum> lines;
  std::map<std::tuple<const void*, Callers, bool>, double> sites;
  double falsely_over_truly = 0;
};

// By the elements and fields that were written, or else read.
std::string name_of(const std::string& structure, std::uint32_t line, const Sum& sum,
                    const Layout& layout, const NoteOnLine& note_on) {
  std::vector<Field> fields;
  std::size_t first = 0;
  for (std::uint64_t bytes = sum.bytes[sum.bytes[1] != 0]; bytes != 0; bytes &= bytes - 1) {
    const std::size_t offset = line * kLineSize + std::countr_zero(bytes);
    Field field = layout.field_at(offset);
    if (fields.empty()) first = offset;
    if (field.structure == structure) fields.push_back(std::move(field));
  }
  Field whole = fields.empty() ? layout.field_at(first) : fields.front();
  const std::string note = note_on(whole);
  const auto has_its_path = [&](const Field& each) { return each.path == whole.path; };
  if (!note.empty() || (whole.size > 0 && !std::ranges::all_of(fields, has_its_path)))
    whole.path = whole.index < 0 || whole.structure != whole.array
                     ? whole.structure.substr(whole.array.size() + (whole.index < 0 ? 0 : 2))
                     : "";
  if (fields.empty() || fields.back().index == whole.index) return whole.name() + note;
  return fmt::format("{}[{}..{}]{}{}", whole.array, whole.index, fields.back().index, whole.path,
                     note);
}

// Backends are numbered in the order that they appear.
std::vector<LineField> fields_of(const LineUse& use, const Layout& layout) {
  std::map<std::uint16_t, int> numbers = {{0, 0}, {LineUse::kSeveral, LineField::kSeveral}};
  const auto number = [&](std::uint16_t user) {
    return numbers.try_emplace(user, numbers.size() - 1).first->second;
  };
  std::vector<LineField> all;
  std::size_t last_begin = 0;
  for (int byte = 0; byte < static_cast<int>(kLineSize); ++byte) {
    if (use.writer_of[byte] == 0 && use.reader_of[byte] == 0) continue;
    const Field field = layout.field_at(use.line * kLineSize + byte);
    const LineField next{byte, 1, field.name(), number(use.writer_of[byte]),
                         number(use.reader_of[byte])};
    const bool goes_on =
        !all.empty() && all.back().offset + all.back().size == byte &&
        all.back().writer == next.writer &&
        (field.size > 0 ? field.begin == last_begin : all.back().reader == next.reader);
    if (goes_on)
      ++all.back().size;
    else
      all.push_back(next);
    last_begin = field.begin;
  }
  return all;
}

std::vector<CodeUse> code_of(const Structure& structure, const Program& backend) {
  constexpr double kLeastShare = 0.005;
  std::vector<CodeUse> all;
  for (const auto& [key, transfers] : structure.sites) {
    const auto& [site, callers, writes] = key;
    std::optional<CodeUse> use =
        transfers < kLeastShare * structure.transfers ? std::nullopt : backend.source_of(site);
    if (!use) continue;
    // Whoever takes a lock is in another file than the lock's code.
    for (const void* caller : {callers[1], callers[0]}) {
      if (const std::optional<CodeUse> outer = backend.source_of(caller);
          outer && outer->file != use->file)
        use->caller = in_words(*outer);
    }
    use->writes = writes;
    auto known = std::ranges::find_if(all, [&](const CodeUse& each) {
      return each.function == use->function && each.caller == use->caller &&
             each.writes == use->writes;
    });
    if (known == all.end()) known = all.insert(known, *use);
    known->share += transfers / structure.transfers;
  }
  std::ranges::stable_sort(all, std::greater(),
                           [](const CodeUse& each) { return std::pair(each.writes, each.share); });
  std::size_t kept[2] = {};
  std::erase_if(all, [&](const CodeUse& each) { return ++kept[each.writes] > kMostPlaces; });
  return all;
}

}  // namespace

std::vector<HotLine> hot_lines_of(const Control& control, const Layout& layout,
                                  const Program& backend, const NoteOnLine& note_on) {
  const Session& session = control.session;
  std::map<std::string, Structure> by_name;
  for (const SiteTraffic& site : std::span(control.sites).first(session.sites)) {
    Structure& structure =
        by_name[layout.field_at(site.line * kLineSize + std::countr_zero(site.bytes)).structure];
    structure.add(site);
    structure.lines[site.line].add(site);
    structure.sites[{site.site, site.callers, site.writes}] += site.transfers;
    structure.falsely_over_truly += site.falsely_shared - site.truly_shared;
  }
  std::vector<const std::pair<const std::string, Structure>*> order;
  order.reserve(by_name.size());
  for (const auto& each : by_name) order.push_back(&each);
  std::ranges::stable_sort(order, std::greater(),
                           [](const auto* each) { return each->second.lost_ns; });
  order.resize(std::min(order.size(), kMostStructures));

  const std::span uses = std::span(control.lines).first(session.lines);
  std::vector<HotLine> all;
  for (const auto* each : order) {
    const auto& [name, structure] = *each;
    const auto& [line, sum] = *std::ranges::max_element(
        structure.lines, {}, [](const auto& of_line) { return of_line.second.lost_ns; });
    HotLine& hot = all.emplace_back(HotLine{.structure = name,
                                            .name = name_of(name, line, sum, layout, note_on),
                                            .transfers = sum.transfers,
                                            .lost_ns = sum.lost_ns,
                                            .is_false_sharing = structure.falsely_over_truly > 0,
                                            .lines = static_cast<int>(structure.lines.size()),
                                            .all_transfers = structure.transfers,
                                            .all_lost_ns = structure.lost_ns});
    if (all.size() <= kMostInDetail) hot.code = code_of(structure, backend);
    const auto use = std::ranges::find(uses, line, &LineUse::line);
    if (use == uses.end()) continue;
    hot.busy_share =
        std::min(1.0 * use->busy / sim::kNanosecond / (session.closed - session.opened), 1.0);
    hot.writers = use->writers;
    hot.readers = use->readers;
    if (all.size() <= kMostInDetail) hot.fields = fields_of(*use, layout);
  }
  return all;
}

}  // namespace rig::traced
