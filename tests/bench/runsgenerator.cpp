#include "tests/bench/runsgenerator.h"

#include "tests/support/schedulebuilder.h"

#include <fmt/format.h>

#include <random>

namespace corelane::bench {

std::shared_ptr<const Trace> traceOfRuns(std::size_t runs, std::uint32_t threadsOnCore)
{
    test::SmallSchedule made(generatedCores);
    for (std::uint32_t thread = 0; thread < generatedCores * threadsOnCore; ++thread)
        made.thread(fmt::format("worker-{}", thread));
    std::mt19937_64 random(1);
    const Time period = 10'000'000'000 / Time(runs / generatedCores);
    for (std::uint32_t core = 0; core < generatedCores; ++core) {
        Time now = 0;
        for (std::size_t run = 0; run < runs / generatedCores; ++run) {
            const auto thread = ThreadIndex(core * threadsOnCore + random() % threadsOnCore);
            made.wake(thread, now);
            const Time begin = now + Time(random() % std::uint64_t(period * 6 / 10));
            now = begin + 1 + Time(random() % std::uint64_t(period * 14 / 10));
            made.run(thread, core, {begin, now});
        }
    }
    return made.build();
}

} // namespace corelane::bench
