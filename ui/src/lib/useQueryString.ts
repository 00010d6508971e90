import { useSearch } from "wouter/use-browser-location";

/** The router's own hook decodes the string once too often for an id that holds a percent sign. */
export function useQueryString(): URLSearchParams {
  return new URLSearchParams(useSearch());
}
