<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-perf-data">
    <comment>perf recording</comment>
    <magic><match type="string" offset="0" value="PERFILE2"/><match type="string" offset="0" value="2ELIFREP"/></magic>
    <glob pattern="perf.data"/>
    <glob pattern="*.perf.data"/>
  </mime-type>
  <mime-type type="application/x-drmemtrace">
    <comment>DynamoRIO instruction trace</comment>
    <glob pattern="drmemtrace.*.trace" weight="60"/>
    <glob pattern="drmemtrace.*.trace.*" weight="60"/>
  </mime-type>
  <mime-type type="application/x-trace-cmd">
    <comment>trace-cmd recording</comment>
    <magic><match type="string" offset="0" value="\027\010Dtracing"/></magic>
  </mime-type>
  <mime-type type="text/x-ftrace">
    <comment>Linux kernel trace</comment>
    <sub-class-of type="text/plain"/>
    <magic><match type="string" offset="0" value="# tracer: "/></magic>
    <glob pattern="*.ftrace"/>
  </mime-type>
  <mime-type type="application/x-perfetto-trace">
    <comment>Perfetto trace</comment>
    <glob pattern="*.perfetto-trace"/>
    <glob pattern="*.pftrace"/>
  </mime-type>
  <mime-type type="application/x-fuchsia-trace">
    <comment>Fuchsia trace</comment>
    <magic><match type="string" offset="0" value="\020\000\004FxT\026\000"/></magic>
    <glob pattern="*.fxt"/>
  </mime-type>
  <mime-type type="application/x-otf2">
    <comment>Open Trace Format 2 archive</comment>
    <glob pattern="*.otf2"/>
  </mime-type>
  <mime-type type="application/x-pprof">
    <comment>pprof profile</comment>
    <glob pattern="*.pprof"/>
  </mime-type>
  <mime-type type="application/x-memprof">
    <comment>LLVM MemProf heap profile</comment>
    <glob pattern="*.memprofraw"/>
  </mime-type>
  <mime-type type="text/x-folded-stacks">
    <comment>Folded call stacks</comment>
    <sub-class-of type="text/plain"/>
    <glob pattern="*.folded"/>
  </mime-type>
</mime-info>
