#include "core/io/privatefolder.h"

#include <algorithm>

namespace corelane {

std::error_code makePrivateFolder(const std::filesystem::path &folder)
{
    std::error_code failure;
    if (std::filesystem::create_directories(folder, failure))
        std::filesystem::permissions(folder, std::filesystem::perms::owner_all, failure);
    return failure;
}

void restrictToOwner(const std::filesystem::path &folder, std::initializer_list<std::string_view> endings)
{
    using std::filesystem::perms;
    std::error_code failure;
    std::error_code ignored;
    bool isAllOurs = (std::filesystem::status(folder, ignored).permissions() & perms::sticky_bit) == perms::none;
    for (std::filesystem::directory_iterator file(folder, failure), end; file != end; file.increment(failure)) {
        const std::filesystem::file_status status = file->symlink_status(ignored);
        const bool isOurs = std::filesystem::is_regular_file(status)
            && std::ranges::find(endings, file->path().extension().native()) != endings.end();
        if (isOurs && status.permissions() != privateFileMode)
            std::filesystem::permissions(file->path(), privateFileMode, ignored);
        isAllOurs = isAllOurs && isOurs;
    }
    if (isAllOurs && !failure)
        std::filesystem::permissions(folder, perms::group_all | perms::others_all,
                                     std::filesystem::perm_options::remove, ignored);
}

} // namespace corelane
