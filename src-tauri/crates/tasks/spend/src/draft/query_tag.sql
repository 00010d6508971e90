{#
  Adds the node's unique_id to Snowflake's query tag, so that credits can be traced to models.
  A tag from a config, the profile or a dispatched macro is kept: JSON gains the key "node_id",
  and any other text moves under the key "tag".
#}

{% macro set_query_tag() -%}
  {% set original = get_current_query_tag() %}
  {% set dispatched = adapter.dispatch('set_query_tag', 'dbt')() %}
  {% set configured = get_current_query_tag() or '{}' %}
  {% set tag = fromjson(configured, none) %}
  {% if tag is not mapping %}
    {% set tag = {'tag': configured} %}
  {% endif %}
  {% do tag.update({'node_id': model.unique_id}) %}
  {# Snowflake refuses a longer tag. #}
  {% if tojson(tag) | length <= 2000 %}
    {% do put_session_query_tag(tojson(tag)) %}
  {% endif %}
  {{ return({'original': original, 'dispatched': dispatched}) }}
{%- endmacro %}

{% macro unset_query_tag(before) -%}
  {% do adapter.dispatch('unset_query_tag', 'dbt')(before['dispatched']) %}
  {% do put_session_query_tag(before['original']) %}
{%- endmacro %}

{% macro put_session_query_tag(tag) -%}
  {% if tag %}
    {% set escaped = tag | replace('\\', '\\\\') | replace("'", "''") %}
    {% do run_query("alter session set query_tag = '" ~ escaped ~ "'") %}
  {% else %}
    {% do run_query('alter session unset query_tag') %}
  {% endif %}
{%- endmacro %}
