#pragma once

#include "core/trace/trace.h"

namespace corelane::test {

/// One thing that a thread with logged calls does.
struct Action {
    enum Kind : std::uint8_t { Work, Sleep, Lock, ReadLock, Unlock, Barrier, Post, Take };

    Kind kind = Work;
    /// How long it works or sleeps, how many threads meet at the barrier, or the number of a lock or semaphore.
    std::int64_t amount = 0;
    /// The function that does it.
    std::string function = "main";
};

using Actions = std::vector<Action>;

struct LoggedRun {
    std::vector<Actions> threads;
    std::size_t cores = 1;
    /// The part of the calls that the log loses, chosen by `seed`.
    double lostShare = 0;
    unsigned seed = 1;
    /// The first thread is the main one. Without one, the process waits for all its threads.
    bool hasMain = false;
};

[[nodiscard]] Actions timesOver(int times, const Actions &actions);

/// What recording those threads would give, with a sample for each millisecond of work. A core takes the threads in
/// turns of a millisecond. Lock number 1 is called "lock1". If the threads deadlock, it ends a second later.
[[nodiscard]] std::shared_ptr<const Trace> recordLogged(const LoggedRun &run);

} // namespace corelane::test
