#include "core/formats/drmemtrace/workload.h"

namespace corelane::drmemtrace {
namespace {

namespace fs = std::filesystem;

bool isWindowFolder(const fs::path &path)
{
    const std::string number = path.extension().string();
    return path.stem() == "window" && number.size() > 1
        && number.find_first_not_of("0123456789", 1) == std::string::npos;
}

bool hasEnding(const fs::path &file, std::string_view ending)
{
    return file.extension() == ending || file.stem().extension() == ending;
}

std::vector<fs::path> filesAndWindowFiles(const fs::path &folder)
{
    std::vector<fs::path> files;
    std::vector<fs::path> windows;
    std::error_code failure;
    for (fs::directory_iterator entry(folder, failure), end; !failure && entry != end; entry.increment(failure)) {
        std::error_code ignored;
        if (entry->is_directory(ignored)) {
            if (isWindowFolder(entry->path()) && !isWindowFolder(folder))
                windows.push_back(entry->path());
        } else if (!entry->is_other(ignored)) {
            files.push_back(entry->path());
        }
    }
    std::ranges::sort(files, {}, [](const fs::path &file) -> const std::string & { return file.native(); });
    std::ranges::sort(windows, {}, [](const fs::path &window) { return std::pair(window.native().size(), window); });
    for (const fs::path &window : windows)
        std::ranges::move(filesAndWindowFiles(window), std::back_inserter(files));
    return files;
}

/// The folder that holds `trace`, `raw` and `aux`, from any of them or their window folders.
fs::path rootOf(const fs::path &folder)
{
    std::error_code ignored;
    fs::path root = fs::absolute(folder, ignored).lexically_normal();
    if (!root.has_filename())
        root = root.parent_path();
    if (isWindowFolder(root))
        root = root.parent_path();
    return root.filename() == "trace" || root.filename() == "raw" ? root.parent_path() : root;
}

} // namespace

std::optional<fs::path> Workload::findSideFile(std::string_view name) const
{
    const fs::path root = rootOf(folder);
    const fs::path besideInputs = files.empty() ? folder : files.front().parent_path();
    for (const fs::path &place : {besideInputs, folder, root / "trace", root / "raw", root / "aux"}) {
        std::error_code ignored;
        if (fs::is_regular_file(place / name, ignored))
            return place / name;
    }
    return {};
}

std::optional<fs::path> Workload::rawFolder() const
{
    const auto isRaw = [](const fs::path &file) { return hasEnding(file, ".raw"); };
    if (std::ranges::any_of(files, isRaw) || std::ranges::any_of(filesAndWindowFiles(path), isRaw)
        || std::ranges::any_of(filesAndWindowFiles(path / "raw"), isRaw))
        return rootOf(folder);
    return {};
}

Workload workloadAt(const fs::path &path)
{
    std::error_code ignored;
    if (!fs::is_directory(path, ignored))
        return {path, path.has_parent_path() ? path.parent_path() : ".", {path}};
    const fs::path folder = fs::is_directory(path / "trace", ignored) ? path / "trace" : path;
    return {path, folder, filesAndWindowFiles(folder)};
}

std::vector<fs::path> sideFilesAt(const fs::path &path)
{
    const Workload workload = workloadAt(path);
    std::vector<fs::path> found;
    for (const char *name :
         {"modules.log", "funclist.log", "encodings.bin", "cpu_schedule.bin.zip", "serial_schedule.bin.gz"}) {
        if (std::optional<fs::path> file = workload.findSideFile(name))
            found.push_back(std::move(*file));
    }
    return found;
}

bool isNamedLikeInput(const fs::path &file)
{
    return hasEnding(file, ".trace") || hasEnding(file, ".memtrace");
}

} // namespace corelane::drmemtrace
