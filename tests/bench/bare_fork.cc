// The floor for starting a crowd: fork, park and reap, and nothing else.

#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

int main(int argc, char** argv) {
  static pid_t pids[1 << 18];
  const int count = argc == 2 ? std::atoi(argv[1]) % (1 << 18) : 0;
  int forked = 0;
  for (; forked < count; ++forked) {
    const pid_t pid = fork();
    if (pid < 0) break;
    if (pid == 0) _exit(pause());
    pids[forked] = pid;
  }
  for (int i = 0; i < forked; ++i) kill(pids[i], SIGKILL);
  for (int i = 0; i < forked; ++i) waitpid(pids[i], nullptr, 0);
  return forked == count ? 0 : 1;
}
