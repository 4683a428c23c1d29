#include "core/output/jsonoutput.h"

#include "core/base/text.h"

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

namespace corelane::chromejson {

std::string jsonEscaped(std::string_view bytes)
{
    const std::string text = validUtf8(bytes);
    rapidjson::StringBuffer quoted;
    rapidjson::Writer<rapidjson::StringBuffer>(quoted).String(text.data(), rapidjson::SizeType(text.size()));
    return {quoted.GetString() + 1, quoted.GetSize() - 2};
}

void JsonOutput::flush()
{
    m_job.checkStop();
    m_file.write({m_buffer.data(), m_buffer.size()});
    m_buffer.clear();
}

void JsonOutput::commit()
{
    flush();
    m_file.commit();
}

} // namespace corelane::chromejson
