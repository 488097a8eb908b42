#include "validate/processes.hpp"

#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <list>
#include <thread>

namespace primref::validate {
namespace {

void set_timer(double seconds) {
  const auto microseconds = static_cast<std::int64_t>(std::min(seconds, 1e8) * 1e6);
  const itimerval timer{{}, {microseconds / 1'000'000, microseconds % 1'000'000}};
  setitimer(ITIMER_REAL, &timer, nullptr);
}

/// One end of a connection that carries lines of text.
class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  int socket() const { return socket_; }

  /// A peer that has died shows at the next `receive`.
  void send(std::string line) const {
    line += '\n';
    for (std::string_view rest = line; !rest.empty();) {
      const ssize_t sent = ::send(socket_, rest.data(), rest.size(), MSG_NOSIGNAL);
      if (sent < 0 && errno != EINTR) {
        return;
      }
      rest.remove_prefix(std::max<ssize_t>(sent, 0));
    }
  }

  /// Each side sends one line and then waits, so a line's end is the end of what has arrived.
  std::optional<std::string> receive() const {
    std::string line;
    std::array<char, 1 << 14> block{};
    while (!line.ends_with('\n')) {
      const ssize_t count = ::read(socket_, block.data(), block.size());
      if (count == 0 || (count < 0 && errno != EINTR)) {
        return std::nullopt;
      }
      line.append(block.data(), std::max<ssize_t>(count, 0));
    }
    line.pop_back();
    return line;
  }

 private:
  int socket_;
};

/// A process that answers each line with a line, until it is destroyed.
class Child {
 public:
  using Answer = std::function<std::string(const std::string& request)>;

  Child(const CheckOptions& options, const Answer& answer) {
    std::array<int, 2> ends{};
    check(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0, "cannot connect to a worker: {}",
          std::strerror(errno));
    std::fflush(nullptr);  // Or the child would print what is buffered a second time.
    pid_ = options.fork ? options.fork() : fork();
    if (pid_ == 0) {
      close(ends[0]);
      serve(Channel(ends[1]), answer);
    }
    const int cause = errno;
    close(ends[1]);
    channel_ = Channel(ends[0]);
    if (pid_ < 0) {
      close(ends[0]);
      fail("cannot start a worker: {}", std::strerror(cause));
    }
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() {
    close(channel_.socket());
    if (pid_ > 0) {
      kill(pid_, SIGKILL);
      reap();
    }
  }

  const Channel& channel() const { return channel_; }

  Ending await() {
    if (std::optional<std::string> line = channel_.receive()) {
      return {std::move(line)};
    }
    const int status = reap();
    if (!WIFSIGNALED(status)) {
      return {std::nullopt, "exited with status " + std::to_string(WEXITSTATUS(status))};
    }
    const int signal = WTERMSIG(status);
    return {std::nullopt,
            format_message("was killed by signal {} ({})", {signal, strsignal(signal)}),
            signal == SIGALRM};
  }

 private:
  [[noreturn]] static void serve(const Channel& parent, const Answer& answer) {
    // The host's handlers and core dumps would only slow down a death that is expected.
    for (const int signal : {SIGALRM, SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL, SIGINT}) {
      std::signal(signal, SIG_DFL);
    }
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    try {
      while (const std::optional<std::string> request = parent.receive()) {
        std::string line = answer(*request);
        std::fflush(nullptr);
        parent.send(std::move(line));
      }
    } catch (const std::exception& error) {
      std::fprintf(stderr, "primref: a worker failed: %s\n", error.what());
    } catch (...) {
      std::fputs("primref: a worker met an exception that is not a std::exception\n", stderr);
    }
    _exit(1);  // Never into the caller's code, nor its exit handlers.
  }

  int reap() {
    int status = 0;
    while (waitpid(pid_, &status, 0) < 0 && errno == EINTR) {
    }
    pid_ = 0;
    return status;
  }

  pid_t pid_ = 0;
  Channel channel_{-1};
};

struct Worker {
  std::optional<Child> child;
  std::size_t task = 0;
  bool again = false;
};

}  // namespace

Deadline::Deadline(double seconds) : armed_(seconds > 0) {
  if (armed_) {
    set_timer(seconds);
  }
}

Deadline::~Deadline() {
  if (armed_) {
    set_timer(0);
  }
}

Ending run_in_child(const CheckOptions& options, const std::function<std::string()>& work) {
  Child child(options, [&](const std::string&) { return work(); });
  child.channel().send("");
  return child.await();
}

void run_in_workers(const CheckOptions& options, std::size_t count,
                    const std::function<std::string(std::size_t task, bool again)>& work,
                    const std::function<void(std::size_t task, const Ending& ending)>& receive) {
  const auto start = [&](Worker& worker, std::size_t task, bool again) {
    if (!worker.child) {
      worker.child.emplace(options, [&](const std::string& request) {
        return work(std::stoul(request), request.ends_with('!'));
      });
    }
    worker.task = task;
    worker.again = again;
    worker.child->channel().send(std::to_string(task) + (again ? "!" : ""));
  };
  const std::size_t jobs =
      options.jobs > 0 ? options.jobs : std::max(std::thread::hardware_concurrency(), 1U);
  std::list<Worker> workers(std::min(jobs, count));
  std::size_t next = 0;
  for (Worker& worker : workers) {
    start(worker, next++, false);
  }
  while (!workers.empty()) {
    std::vector<pollfd> sockets;
    for (const Worker& worker : workers) {
      sockets.push_back({worker.child->channel().socket(), POLLIN, 0});
    }
    if (poll(sockets.data(), sockets.size(), -1) < 0) {
      check(errno == EINTR, "cannot wait for the workers: {}", std::strerror(errno));
      continue;
    }
    const auto ready = std::ranges::find_if(sockets, [](pollfd socket) { return socket.revents; });
    const auto worker = std::next(workers.begin(), ready - sockets.begin());
    const Ending ending = worker->child->await();
    if (!ending.output) {
      worker->child.reset();
    }
    if (!ending.output && !worker->again) {
      start(*worker, worker->task, true);
      continue;
    }
    receive(worker->task, ending);
    if (next < count) {
      start(*worker, next++, false);
    } else {
      workers.erase(worker);
    }
  }
}

}  // namespace primref::validate
