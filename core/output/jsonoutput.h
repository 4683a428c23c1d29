#pragma once

#include "core/io/outputfile.h"
#include "core/query/query.h"

#include <fmt/format.h>

namespace corelane::chromejson {

/// The numbers under which a thread is written.
struct ThreadIds {
    TargetId pid = 0;
    TargetId tid = 0;
};

/// Formats text into a file in large writes.
class JsonOutput {
public:
    JsonOutput(const std::filesystem::path &path, const Job &job) : m_file(path), m_job(job) {}

    template<class... Values>
    void print(fmt::format_string<Values...> format, Values &&...values)
    {
        fmt::format_to(fmt::appender(m_buffer), format, std::forward<Values>(values)...);
        if (m_buffer.size() > std::size_t(256) << 10)
            flush();
    }

    void commit();

private:
    void flush();

    OutputFile m_file;
    const Job &m_job;
    fmt::memory_buffer m_buffer;
};

} // namespace corelane::chromejson
