trajveil_require_headers(trajveil_internal expat.h yajl/yajl_parse.h)
