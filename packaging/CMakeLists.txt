install(TARGETS corelane)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/resources/sample DESTINATION share/corelane)
