# CPack runs this when the server was built without web/dist.
message(FATAL_ERROR "this build has no web chat in it; make the package with scripts/package")
