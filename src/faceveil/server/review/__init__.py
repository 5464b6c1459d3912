"""The review page: check and correct the faces of some files, then export them."""
