# Vectors and data frames as bytes, whose other end is r_compat/bridge/columns.py.

is_column <- function(x) {
  is_plain <- typeof(x) %in% c("logical", "integer", "double", "character")
  is.null(dim(x)) && (is_plain || inherits(x, "POSIXlt"))
}

pack_column <- function(x, name) {
  if (is.factor(x) || is.character(x)) return(pack_labels(x, name))
  if (inherits(x, "integer64")) return(packed("integer64", x))
  if (inherits(x, "Date")) return(packed("Date", as.double(x)))
  if (inherits(x, "POSIXt")) {
    zone <- intersect(attr(x, "tzone")[1], OlsonNames())
    return(packed("POSIXct", as.double(as.POSIXct(x)), zone = c(zone, "UTC")[1]))
  }
  if (is.object(x)) x <- replace(unclass(x), is.na(x), NA) # as SPSS's own missing values are
  packed(typeof(x), x)
}

pack_labels <- function(x, name) {
  type <- if (is.ordered(x)) "ordered" else if (is.factor(x)) "factor" else "character"
  if (!is.factor(x)) x <- as.vector(unclass(x))
  labels <- if (is.factor(x)) levels(x) else unique(x)
  if (anyNA(labels)) labels <- labels[!is.na(labels)]
  codes <- if (is.factor(x)) match(levels(x), labels)[x] else match(x, labels)
  text <- enc2utf8(labels)
  if (!all(validUTF8(text))) {
    refuse("column '", name, "' has text in another encoding; give it when you read the file")
  }
  packed(type, codes, levels = writeBin(text, raw(), useBytes = TRUE))
}

packed <- function(type, values, ...) {
  list(type = type, data = writeBin(as.vector(unclass(values)), raw()), ...)
}

unpack_column <- function(column) {
  type <- column$type
  if (type %in% c("double", "Date", "POSIXct")) {
    x <- readBin(column$data, "double", column$size)
    x[is.nan(x)] <- NA
    return(switch(type, double = x, Date = .Date(x), POSIXct = .POSIXct(x, column$zone)))
  }
  x <- readBin(column$data, "integer", column$size)
  if (type %in% c("integer", "logical")) return(as.vector(x, type))
  labels <- readBin(column$levels, "character", column$n_levels)
  Encoding(labels) <- "UTF-8"
  if (type == "character") return(labels[x])
  structure(x, levels = labels, class = unique(c(type, "factor")))
}

pack_frame <- function(frame) {
  columns <- as.list(frame)
  is_plain <- vapply(columns, is_column, TRUE)
  if (!all(is_plain)) {
    message("Left out, as they are not plain vectors: ", toString(names(columns)[!is_plain]))
  }
  columns <- columns[is_plain]
  list(
    .kind = "frame", size = nrow(frame), names = as.list(enc2utf8(names(columns))),
    columns = unname(Map(pack_column, columns, names(columns)))
  )
}

unpack_frame <- function(frame) {
  list2DF(stats::setNames(lapply(frame$columns, unpack_column), unlist(frame$names)), frame$size)
}
