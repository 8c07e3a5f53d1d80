#include "rig/engines/traced/runtime/sharing.h"

#include <bit>

namespace rig::traced {
namespace {

bool has_another(const LineUse::Users& users, std::uint64_t bytes, std::uint16_t user) {
  for (; bytes != 0; bytes &= bytes - 1) {
    const std::uint16_t known = users[std::countr_zero(bytes)];
    if (known != 0 && known != user) return true;
  }
  return false;
}

}  // namespace

// Most lines that move do so once or twice, and are not worth the room.
Sharing::Users* Sharing::users_of(std::uint32_t line) {
  constexpr std::uint64_t kFewestTransfers = 3;
  const std::uint32_t record = memory_.line(line).record;
  if (record == 0) return nullptr;
  if (record > by_record_.size()) by_record_.resize(record);
  Users*& users = by_record_[record - 1];
  if (users == nullptr && memory_.traffic()[record - 1].transfers >= kFewestTransfers)
    users = &users_.emplace_back();
  return users;
}

void Sharing::add(const Event& access, std::uint16_t process, sim::Picos lost) {
  const bool writes = access.kind != Event::kRead;
  const std::uint16_t user = process + 1;
  Users* const users = users_of(access.number);
  if (lost >= 0) {
    SiteTraffic& site =
        sites_
            .try_emplace({access.number, access.site, access.callers},
                         SiteTraffic{access.number, writes, 0, access.site, access.callers})
            .first->second;
    site.bytes |= access.value;
    ++site.transfers;
    site.lost += lost;
    if (users != nullptr) {
      const bool is_true = has_another(users->writer_of, access.value, user) ||
                           (writes && has_another(users->reader_of, access.value, user));
      site.truly_shared += is_true ? 1 : 0;
      site.falsely_shared +=
          !is_true && has_another(users->writer_of, users->written, user) ? 1 : 0;
    }
  }
  if (users == nullptr) return;
  if (writes) users->written |= access.value;
  LineUse::Users& known = writes ? users->writer_of : users->reader_of;
  std::uint64_t& settled = users->by_several[writes];
  for (std::uint64_t bytes = access.value & ~settled; bytes != 0; bytes &= bytes - 1) {
    std::uint16_t& of_byte = known[std::countr_zero(bytes)];
    of_byte = of_byte == 0 || of_byte == user ? user : LineUse::kSeveral;
    if (of_byte == LineUse::kSeveral) settled |= bytes & -bytes;
  }
}

void Sharing::save(Control& file) const {
  Session& session = file.session;
  for (const auto& each : sites_) {
    if (session.sites < file.sites.size()) file.sites[session.sites++] = each.second;
  }
  for (std::size_t record = 0;
       record < memory_.traffic().size() && session.lines < file.lines.size(); ++record) {
    const sim::LineTraffic& traffic = memory_.traffic()[record];
    const Users* const users = record < by_record_.size() ? by_record_[record] : nullptr;
    if (users == nullptr) continue;
    file.lines[session.lines++] = {traffic.line, traffic.writers.count(), traffic.readers.count(),
                                   traffic.busy, users->writer_of,        users->reader_of};
  }
}

}  // namespace rig::traced
