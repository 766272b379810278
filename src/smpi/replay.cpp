// The replay of a time-independent trace inside a program, which may add actions of its own.

#include <fmt/core.h>

#include <fstream>

#include "host/replay/performer.hpp"
#include "smpi/entry.hpp"
#include "trace/text/actions.hpp"

namespace mpiemu::smpi {
namespace {

// Flops are a time to the trace, and at this speed none is rounded off.
constexpr double trace_flops = 1e12;

using Hook = int (*)(int count, const char* const* fields);

struct Replayer {
  Replayer(trace::TextTrace& trace, port::Port& port)
      : of_all{&trace, false}, reader(trace, port.identity().rank), performer(of_all, port) {}

  host::Performer::Shared of_all;
  trace::ActionReader reader;
  host::Performer performer;
  std::string path;
  Count line = 0;
};

struct Replays {
  std::map<std::string, trace::TextTrace> traces;  // by path
  std::map<int, Replayer> replayers;               // by rank
  std::map<int, Hook> hooks;
};

void perform(Replayer& replayer, const std::vector<std::string>& fields) {
  const auto execute = [](Time work) {
    if (work > Time{}) smpi_execute_flops(to_seconds(work) * trace_flops);
  };
  trace::Call call{.event = replayer.line};
  try {
    {
      const Entry entry;
      replayer.reader.read(fields, call);
      if (entry.port.identity().bursts != port::BurstSource::none) execute(call.compute);
      if (call.name != nullptr && *call.name == "sleep") entry.port.sleep(call.duration);
    }
    if (call.actions.empty()) return;
    const ApiFunction& function = function_named(*call.name);
    const Entry entry(function.id);
    replayer.performer.perform(call, function);
  } catch (const Error& error) {
    port::current_port().fail(1, fmt::format("{}:{}: {}", replayer.path, replayer.line, error.what()));
  }
  execute(call.arithmetic);
}

// It returns the trace and the rank's replayer.
std::pair<trace::TextTrace&, Replayer&> open_replay(const char* own_file) {
  const Entry entry;
  const port::Identity& identity = entry.port.identity();
  const char* const path = getenv("MPIEMU_REPLAY");
  try {
    if (path == nullptr) throw Error("it replays a trace, so start it with smpirun -replay TRACE");
    trace::TextTrace& trace = shared<Replays>().traces.try_emplace(path, path, trace_flops).first->second;
    if (trace.ranks != identity.size)
      throw Error("the trace has {} ranks, and cannot be replayed on {}", trace.ranks, identity.size);
    Replayer& replayer = shared<Replays>().replayers.try_emplace(identity.rank, trace, entry.port).first->second;
    replayer.path = own_file != nullptr ? own_file : trace.file_of(identity.rank);
    return {trace, replayer};
  } catch (const Error& error) {
    entry.port.fail(1, error.what());
  }
}

}  // namespace
}  // namespace mpiemu::smpi

using namespace mpiemu;
using namespace mpiemu::smpi;

extern "C" {

void smpi_replay_init(const char* /*instance*/, int /*rank*/, double flops_first) {
  MPI_Init(nullptr, nullptr);
  smpi_execute_flops(flops_first);
}

void smpi_replay_main(int rank, const char* file) {
  const auto [trace, replayer] = open_replay(file);
  port::Port& port = port::current_port();
  std::ifstream lines(replayer.path);
  if (!lines) port.fail(1, "cannot read " + replayer.path);
  const auto next_of_rank = [&lines, &line = replayer.line, own = std::to_string(rank)] {
    const Entry entry;
    for (std::string text; std::getline(lines, text);) {
      ++line;
      if (std::vector<std::string> fields = trace::fields_of(text); fields.size() > 1 && fields[0] == own)
        return fields;
    }
    return std::vector<std::string>{};
  };
  for (std::vector<std::string> fields; !(fields = next_of_rank()).empty();) {
    std::vector<const char*> texts;
    std::ranges::transform(fields, std::back_inserter(texts), &std::string::c_str);
    const Hook hook = shared<Replays>().hooks[rank];
    if (hook == nullptr || hook(static_cast<int>(texts.size()), texts.data()) == 0) perform(replayer, fields);
  }
  if (replayer.reader.is_running()) port.fail(1, replayer.path + ": the trace ends without 'finalize'");
  for (const std::string& note : trace.notes) Entry().port.remark(note);
  MPI_Finalize();
}

void smpi_replay_run(const char* instance, int rank, double flops_first, const char* file) {
  smpi_replay_init(instance, rank, flops_first);
  smpi_replay_main(rank, file);
}

void mpiemu_intercept_replay(Hook hook) { shared<Replays>().hooks[port::current_port().identity().rank] = hook; }

void mpiemu_replay_line(int count, const char* const* fields) {
  const auto found = shared<Replays>().replayers.find(port::current_port().identity().rank);
  if (found == shared<Replays>().replayers.end()) xbt_die("an action can be replayed only inside smpi_replay_main");
  perform(found->second, {fields, fields + count});
}
}
