"""Reading and writing files.

`formats` opens any file as a `Sheet`. Below a header it holds `Records`, whose columns are read by
`columns`, `labels` and `typed`, for `links`, a `linked_file` or a `review_sheet`. Or else it is a
`count_table`.
"""
