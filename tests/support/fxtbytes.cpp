#include "tests/support/fxtbytes.h"

namespace corelane::test::fuchsia {
namespace {

std::string weightArgument(std::string_view name, std::uint64_t koid)
{
    const std::uint32_t weight = koid < firstKoid ? 1U << 31 : 16;
    return record(1 | inlineRef(name) << 16 | std::uint64_t(weight) << 32, padded(name));
}

/// Every thread is of process 0, as kernel threads are, so that only its priority tells the idle one.
std::string legacySwitchRecord(Time time, std::uint64_t cpu, std::uint64_t from, std::uint64_t state, std::uint64_t to)
{
    const auto priority = [](std::uint64_t koid) -> std::uint64_t { return koid < firstKoid ? 0 : 16; };
    return record(8 | cpu << 16 | state << 24 | priority(from) << 44 | priority(to) << 52,
                  words({std::uint64_t(time), 0, from, 0, to}));
}

} // namespace

std::string words(const std::vector<std::uint64_t> &values)
{
    std::string bytes;
    for (const std::uint64_t value : values) {
        for (int shift = 0; shift < 64; shift += 8)
            bytes += char(value >> shift);
    }
    return bytes;
}

std::string padded(std::string_view text)
{
    return std::string(text) + std::string(-text.size() % 8, '\0');
}

std::uint64_t inlineRef(std::string_view text)
{
    return 0x8000 | text.size();
}

std::string record(std::uint64_t header, std::string_view body)
{
    return words({header | (1 + body.size() / 8) << 4}).append(body);
}

std::string magic()
{
    return words({0x0016547846040010});
}

std::string integerArgument(std::string_view name, std::int64_t value)
{
    return record(3 | inlineRef(name) << 16, padded(name) + words({std::uint64_t(value)}));
}

std::string switchRecord(Time time, std::uint64_t cpu, std::uint64_t from, std::uint64_t state, std::uint64_t to)
{
    return record(8 | 2 << 16 | cpu << 20 | state << 36 | 1ULL << 60,
                  words({std::uint64_t(time), from, to}) + weightArgument("incoming_weight", to)
                      + weightArgument("outgoing_weight", from));
}

std::string fxtTrace(const std::vector<KernelEvent> &events, bool isLegacy)
{
    std::string trace = magic();
    for (const KernelEvent &event : events) {
        const auto cpu = std::uint64_t(event.core);
        const auto koid = [&](TargetId tid) { return tid == 0 ? 1 + cpu : std::uint64_t(tid); };
        const std::uint64_t state = event.reason == EndReason::Preempt ? 1 : 3;
        if (!event.isWake)
            trace += (isLegacy ? legacySwitchRecord : switchRecord)(event.time, cpu, koid(event.from), state,
                                                                    koid(event.to));
        else if (!isLegacy)
            trace += record(8 | cpu << 20 | 2ULL << 60, words({std::uint64_t(event.time), koid(event.to)}));
    }
    return trace;
}

} // namespace corelane::test::fuchsia
