bida_test(blobs SOURCES running_hash_test.cpp s3_url_test.cpp LINK bida_blobs)
