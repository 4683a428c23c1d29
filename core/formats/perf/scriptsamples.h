#pragma once

#include "core/base/job.h"
#include "core/base/stringpool.h"
#include "core/formats/perf/scriptline.h"
#include "core/symbols/profilebuilder.h"

namespace corelane::perf {

/// Makes a profile for each event from the samples of `perf script` text, whose frames perf has named already.
class ScriptSamples {
public:
    /// Ends the sample before it.
    void begin(const ScriptHead &head, ThreadIndex thread);
    /// False if no sample has begun. The first line of a stack replaces any frame that came with the head.
    bool addFrame(const ScriptFrame &frame, bool isInHead = false);
    void end();

    /// In the order in which the events first came, but tracepoints last.
    [[nodiscard]] std::vector<Profile> finish(const Job &job);

private:
    void endLocation(std::string_view module);

    StringPool m_eventNames;
    std::vector<ProfileBuilder> m_profiles;

    /// Null between samples.
    ProfileBuilder *m_current = nullptr;
    Sample m_sample;
    std::vector<std::uint32_t> m_stack;
    bool m_hasOnlyHeadFrame = false;
    bool m_isBroken = false;
    /// Of the location that is being read.
    std::uint64_t m_address = 0;
    std::vector<std::string> m_functions;
};

} // namespace corelane::perf
