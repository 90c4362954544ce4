"""Reading and writing files.

`formats` opens any file as a `Sheet` of text. Below a header it holds `Records`, which are read as
`links`, as a `linked_file` or as a `review_sheet`; or else it is a `count_table`.
"""
