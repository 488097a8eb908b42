#include "cli/crash_report.hpp"

#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <tuple>

#include "cli/command.hpp"
#include "primref/executor/plugin.hpp"

namespace primref::cli {
namespace {

struct Signal {
  int number;
  const char* name;
};

constexpr std::array<Signal, 5> kSignals = {{
    {SIGSEGV, "SIGSEGV"},
    {SIGBUS, "SIGBUS"},
    {SIGFPE, "SIGFPE"},
    {SIGILL, "SIGILL"},
    {SIGABRT, "SIGABRT"},
}};

pid_t main_process = 0;

void on_crash(int number) {
  const char* call = running_plugin_call();
  for (const Signal& signal : kSignals) {
    if (signal.number == number && call != nullptr && getpid() == main_process) {
      for (const char* part :
           {"primref: the backend crashed with ", signal.name, " in ", call, "\n"}) {
        std::ignore = write(STDERR_FILENO, part, std::strlen(part));
      }
      _exit(static_cast<int>(Status::CouldNotRun));
    }
  }
  std::raise(number);
}

}  // namespace

void report_plugin_crashes() {
  main_process = getpid();
  struct sigaction action = {};
  action.sa_handler = on_crash;
  action.sa_flags = SA_RESETHAND;
  for (const Signal& signal : kSignals) {
    sigaction(signal.number, &action, nullptr);
  }
}

}  // namespace primref::cli
