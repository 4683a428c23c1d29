#include "core/trace/heapprofile.h"

namespace corelane {

const HeapFieldInfo &infoOf(HeapField field)
{
    static constexpr std::array<HeapFieldInfo, heapFieldCount> fields{{
        {"alloc_count", "Allocations", 4, "allocations"},
        {"total_access_count", "Accesses", 8, "accesses"},
        {"min_access_count", "Min accesses", 8},
        {"max_access_count", "Max accesses", 8},
        {"total_size", "Size", 8, "bytes"},
        {"min_size", "Min size", 4},
        {"max_size", "Max size", 4},
        {"alloc_timestamp", "Last allocated (ms)", 4},
        {"dealloc_timestamp", "Last freed (ms)", 4},
        {"total_lifetime", "Lifetime (ms)", 8, "milliseconds"},
        {"min_lifetime", "Min lifetime (ms)", 4},
        {"max_lifetime", "Max lifetime (ms)", 4},
        {"alloc_cpu_id", "Allocating CPU", 4},
        {"dealloc_cpu_id", "Freeing CPU", 4},
        {"num_migrated_cpu", "CPU migrations", 4, "migrations"},
        {"num_lifetime_overlaps", "Lifetime overlaps", 4, "overlaps"},
        {"num_same_alloc_cpu", "Same allocating CPU", 4},
        {"num_same_dealloc_cpu", "Same freeing CPU", 4},
        {"data_type_id", "Data type", 8},
        {"total_access_density", "Access density", 8, "accesses per 100 bytes"},
        {"min_access_density", "Min access density", 4},
        {"max_access_density", "Max access density", 4},
        {"total_lifetime_access_density", "Lifetime access density", 8, "accesses per 100 bytes and second"},
        {"min_lifetime_access_density", "Min lifetime access density", 4},
        {"max_lifetime_access_density", "Max lifetime access density", 4},
        {"access_histogram_size", "Histogram buckets", 4},
        {"access_histogram", "Access histogram", 8},
    }};
    return fields.at(std::size_t(field) - 1);
}

} // namespace corelane
