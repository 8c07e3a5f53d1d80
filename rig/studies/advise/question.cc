#include "rig/studies/advise/question.h"

#include "rig/store/json.h"

namespace rig {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RealSizes, shared_buffers, slots, crowd, clients)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Setup, what_if, release, shared_buffers,
                                                max_connections, max_locks_per_transaction,
                                                max_prepared_transactions, huge_pages, settings,
                                                is_standby, idle, snapshots, open, active, cores,
                                                ram_bytes, bindir, measured_on, real, cases)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DropJob, tables, indexes, toast, partitioned, standby, locks)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(Question, origins, assumptions, setups, script,
                                                script_setup, protocol, statements, snapshots,
                                                writes, drop)

std::map<std::string, std::string> real_settings(const Setup& setup, const DropJob& job) {
  std::map<std::string, std::string> settings = setup.settings;
  const bool has_standby = setup.is_standby || job.standby;
  std::erase_if(settings, [&](const auto& setting) {
    const std::string& value = setting.second;
    return value == "read committed" || value == "replica" || (value == "minimal" && has_standby) ||
           (value == "serializable" && has_standby);  // a standby refuses that level
  });
  return settings;
}

std::string encode(const Question& question) { return dump(question); }

Question question_in(const StudyState& study) try {
  const auto require = [](bool holds, const char* otherwise) {
    if (!holds) throw Refusal(otherwise);
  };
  Question question = decode(study.json, [](const Json& json) { return json.get<Question>(); });
  const auto is_count = [](std::int64_t number) { return number >= 0 && number <= INT32_MAX; };
  require(!question.setups.empty(), "its question has no server");
  for (const Setup& setup : question.setups) {
    for (const std::int64_t number :
         {setup.shared_buffers, setup.max_connections, setup.max_locks_per_transaction,
          setup.max_prepared_transactions, setup.idle, setup.open, setup.active, setup.cores,
          setup.snapshots})
      require(is_count(number), "its question has an impossible server");
  }
  require(is_count(question.drop.tables), "its question has an impossible drop job");
  for (const auto& [batch, locks] : question.drop.locks)
    require(batch > 0 && is_count(batch) && is_count(locks),
            "its question has an impossible batch");
  return question;
} catch (const Refusal& problem) {
  throw Refusal("run.json cannot be read: " + std::string(problem.what()) +
                "; restore it from a copy, or use the connrig that wrote it");
}

}  // namespace rig
