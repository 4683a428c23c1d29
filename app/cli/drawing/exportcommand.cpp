#include "app/cli/againstarguments.h"
#include "app/cli/command.h"
#include "app/cli/console.h"
#include "app/cli/drawing/offscreen.h"
#include "core/base/limits.h"
#include "views/export/picture.h"

#include <fmt/format.h>

namespace corelane::cli {
namespace {

struct ExportArguments {
    std::string view;
    std::vector<std::string> paths;
    std::string output;
    int width = PictureRequest::defaultWidth;
    int height = 0;
    std::string theme = "light";
    QueryArguments query;
    AgainstArguments against;
};

Action defineExport(CLI::App &parser)
{
    const auto given = std::make_shared<ExportArguments>();
    const CLI::Range sizes(200, limits::exportPixels);
    parser.add_option("VIEW", given->view, "One of the views listed below")
        ->required()
        ->check(CLI::IsMember(Registered<PictureKind>::names()).description(""))
        ->type_name("");
    addPaths(parser, given->paths);
    parser.add_option("-o,--output", given->output, "The file to write: .png, .svg or .pdf. - writes SVG to stdout")
        ->required()
        ->option_text("OUT");
    parser.add_option("--width", given->width, "In pixels (default: 1600)")->check(sizes)->option_text("N");
    parser.add_option("--height", given->height, "In pixels (default: what the view needs)")
        ->check(sizes)
        ->option_text("N");
    parser.add_option("--theme", given->theme, "The colours")
        ->check(CLI::IsMember({"light", "dark"}))
        ->option_text("light|dark");
    given->query.addTo(parser);
    given->query.addAnalysisOptionsTo(parser);
    given->query.addViewOptionsTo(parser);
    given->against.addTo(parser, AgainstArguments::Option);
    std::string list = "Views:";
    for (const PictureKind &kind : Registered<PictureKind>::all())
        list += fmt::format("\n  {:<16}{}", kind.name, kind.title);
    parser.footer(list);
    return offscreen([given] {
        const PictureFormat format = pictureFormatOf(given->output);
        PictureRequest request{.query = given->query.open(given->paths),
                               .theme = given->theme == "dark" ? Theme::dark() : Theme::light(),
                               .width = given->width,
                               .height = given->height};
        given->query.applyView(request);
        given->against.applyTo(request, given->query, given->output);
        savePicture(preparePicture(*Registered<PictureKind>::find(given->view), request, given->query.job()), format,
                    given->output);
        return Done;
    });
}

const Registered<Command> exportCommand({"export", "Draw the timeline, the flame graph or a chart as PNG, SVG or PDF",
                                         30, defineExport});

} // namespace
} // namespace corelane::cli
