# Runs PROGRAM, and compares what it prints with the comment under "// Output:" in SOURCE.
file(READ ${SOURCE} source)
string(REGEX REPLACE ".*// Output:\n" "" comment "${source}")
string(REPLACE "// " "" expected "${comment}")
execute_process(COMMAND ${PROGRAM} OUTPUT_VARIABLE printed COMMAND_ERROR_IS_FATAL ANY)
if(NOT printed STREQUAL expected)
  message(FATAL_ERROR "${PROGRAM} printed\n${printed}instead of\n${expected}")
endif()
