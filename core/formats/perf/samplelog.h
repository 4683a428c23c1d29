#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/formats/perf/stackdumps.h"

namespace corelane::perf {

/// Keeps the samples of all events, with each call chain stored once, until the mappings of their times are known.
class SampleLog {
public:
    /// A sample that read a group of counters counts for each of them, with what it gained since the last reading.
    void add(const Events &events, std::size_t event, Moment moment, const SampleFields &sample, ThreadIndex thread);

    /// How many calls the CPU's last branch record holds. A stack that fills it may have had more.
    void setBranchCapacity(std::size_t calls) { m_branchCapacity = calls; }

    /// Gives the samples that have stack dumps their callers.
    [[nodiscard]] UnwindReport unwind(const std::filesystem::path &recording, const AddressHistory &history,
                                      const SymbolSearch &search, const Job &job);

    struct EventProfile {
        /// The first of the attrs that it holds.
        const Attr *attr = nullptr;
        Profile profile;
    };

    /// One for each event, in the order of the file, even if it has no samples.
    [[nodiscard]] std::vector<EventProfile> profiles(const Events &events, const AddressHistory &history,
                                                     const Job &job);

private:
    struct PendingSample {
        Moment moment;
        Time time = 0;
        std::int64_t period = 0;
        std::int32_t pid = 0;
        ThreadIndex thread = noThread;
        /// An index in `m_chains` or, if it `hasDump`, in `m_dumps`.
        std::uint32_t chain = 0;
        bool hasDump = false;
    };

    void readChain(const Attr &attr, const SampleFields &sample);
    void keepInnermostUserFrame(std::optional<std::uint64_t> address);
    void addBranches(Cursor branches);
    std::uint32_t internChain();
    void loadChain(std::uint32_t index, std::vector<std::uint64_t> &entries) const;
    [[nodiscard]] Profile profileOf(Profile heading, std::deque<PendingSample> samples, const AddressHistory &history,
                                    const Job &job) const;

    std::vector<std::deque<PendingSample>> m_samplesByEvent;
    /// The bytes of arrays of addresses and markers. Each starts with a marker.
    StringPool m_chains;
    std::vector<std::uint64_t> m_chain;
    IdMap<std::uint64_t> m_lastReadingById;
    std::size_t m_branchCapacity = 32;
    std::vector<DumpedSample> m_dumps;
    /// For each of `m_dumps`. Until it is unwound, a chain breaks off after its first user frame.
    std::vector<std::uint32_t> m_chainsOfDumps;
};

} // namespace corelane::perf
