#pragma once

#include <linux/perf_event.h>

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace corelane::test {

struct PerfEvent {
    static constexpr std::uint64_t usualFields =
        PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_CALLCHAIN;

    std::uint64_t fields = usualFields;
    /// 0 for cpu-clock, else a tracepoint's ID.
    std::uint64_t tracepoint = 0;
    std::uint32_t attrBytes = 128;
    /// Of an event that is no tracepoint.
    std::uint32_t type = PERF_TYPE_SOFTWARE;
    std::uint64_t config = PERF_COUNT_SW_CPU_CLOCK;
    bool excludesKernel = false;
    std::uint64_t branchSampleType = 0;
    std::uint64_t userRegisters = 0;
    /// For a tracepoint other than the two that the writer knows: its name, and the lines of its own fields.
    std::string tracepointName;
    std::string layout;
    /// Of `clock_gettime`, or negative for the kernel's own clock.
    int clockId = -1;
};

/// When and where a record was written. All zeros for one that perf made up.
struct PerfOrigin {
    std::int64_t time = 0;
    std::int64_t cpu = 0;
    std::int64_t pid = 0;
    std::int64_t tid = pid;
    std::size_t event = 0;
    /// Only for a sample.
    std::uint64_t period = 12345;
    bool isInKernel = false;
};

struct PerfForm {
    bool isPipe = false;
    /// 81 or 83: the type of the records that hold the others, compressed and cut into small pieces.
    std::uint32_t compressedType = 0;
    /// The size of the data stays 0, and no features follow.
    bool isKilled = false;
};

/// Writes a perf.data. Records stay in the order of the calls.
class PerfWriter {
public:
    static constexpr std::uint64_t switchTracepoint = 301;
    static constexpr std::uint64_t wakingTracepoint = 302;

    explicit PerfWriter(std::vector<PerfEvent> events = {{}}, std::endian order = std::endian::little);

    /// `laterFields` are the bytes of those that follow the raw data.
    void sample(const PerfOrigin &origin, std::uint64_t address, const std::vector<std::uint64_t> &chain = {},
                const std::string &raw = {}, const std::string &laterFields = {});
    void dumpedSample(const PerfOrigin &origin, std::uint64_t address, const std::vector<std::uint64_t> &registers,
                      const std::string &stack);
    void map(const PerfOrigin &origin, std::uint64_t start, std::uint64_t length, const std::string &path,
             std::uint64_t offset = 0);
    void name(const PerfOrigin &origin, const std::string &text, bool isExec = false);
    /// The origin is the parent.
    void fork(const PerfOrigin &origin, std::int64_t pid, std::int64_t tid);
    void exit(const PerfOrigin &origin);
    void switchIn(const PerfOrigin &origin, bool isWide = false);
    void switchOut(const PerfOrigin &origin, bool isPreempted = false, bool isWide = false);
    void lost(const PerfOrigin &origin, std::uint64_t count);
    void lostSamples(std::uint64_t count);
    void tracedSwitch(const PerfOrigin &origin, std::int64_t state, std::int64_t next, const std::string &nextName);
    void tracedWake(const PerfOrigin &origin, std::int64_t woken, bool isInInterrupt = false);
    void eventName(std::size_t event, const std::string &text);
    void buildId(const std::string &path, const std::string &id);
    /// A record with exactly this body, and then bytes outside its size.
    void rawRecord(std::uint32_t type, const std::string &body, const std::string &following = {});

    [[nodiscard]] std::string bytes(const PerfForm &form = {}) const;
    /// A number of `width` bytes in the file's byte order.
    [[nodiscard]] std::string number(std::uint64_t value, int width = 8) const;

private:
    [[nodiscard]] std::string record(std::uint32_t type, std::uint16_t misc, const std::string &body) const;
    [[nodiscard]] std::string fieldsOf(const PerfOrigin &origin, const std::vector<std::uint64_t> &wanted) const;
    [[nodiscard]] std::string attr(const PerfEvent &event) const;
    [[nodiscard]] std::string tracingData() const;
    [[nodiscard]] std::string data(std::uint32_t compressedType) const;
    void add(std::uint32_t type, std::uint16_t misc, const std::string &body, const PerfOrigin &origin);

    std::vector<PerfEvent> m_events;
    std::endian m_order;
    std::string m_records;
    std::string m_buildIds;
};

} // namespace corelane::test
