#pragma once

#include "core/import/importer.h"

namespace corelane {

/// Reads the two forms of samples: V8's `Profile` and `ProfileChunk` events, and those that name one of `stackFrames`.
class JsonSampleDecoder {
public:
    /// Where a V8 profile begins. The time that it states is of no use in a trace that is on another clock.
    enum class Start : std::uint8_t { AsStated, AtEvent };

    explicit JsonSampleDecoder(Importer &importer, Start start = Start::AsStated) : m_importer(importer), m_start(start)
    {
    }

    /// False unless the arguments are of a V8 profile. `key` tells one profile from the others.
    bool readV8Event(std::string_view key, Time time, ThreadIndex thread, std::string_view arguments);
    void addSample(Time time, ThreadIndex thread, std::string_view stackFrame, std::string_view weight);
    /// The document's `stackFrames` or `samples`.
    void readMember(std::string_view key, const std::string &json);

private:
    /// The chunks come from the profiler's own thread, and their times go on from one another.
    struct V8Profile {
        ThreadIndex thread = noThread;
        Time time = 0;
    };

    Importer &m_importer;
    Start m_start;
    StringPool m_frameKeys;
    StringPool m_profileKeys;
    std::vector<V8Profile> m_profiles;
};

} // namespace corelane
