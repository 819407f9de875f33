"""The pages to print. `page` says what is drawn; `tiff` and `pdf` draw it."""
