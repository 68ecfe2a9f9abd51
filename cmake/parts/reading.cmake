trajveil_require(trajveil_internal libisal)
trajveil_require_headers(trajveil_internal archive.h proj.h libpq-fe.h)
