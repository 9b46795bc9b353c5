{%- macro count(wanted) %}{{ rows|selectattr("outcome", "eq", wanted)|list|length + (1 if unfinished and wanted == "failed" else 0) }}{% endmacro -%}
<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="kernelmark" tests="{{ rows|length + (1 if unfinished else 0) }}" failures="{{ count("failed") }}" errors="{{ count("undecided") }}" skipped="{{ count("known") }}">
    <properties>
      {%- for one in differences %}
      <property name="{{ one.name }}" value="A: {{ one.a }}; B: {{ one.b }}"/>
      {%- endfor %}
    </properties>
    {%- if unfinished %}
    <testcase classname="kernelmark" name="B is finished"><failure message="B is unfinished"/></testcase>
    {%- endif %}
    {%- for row in rows %}
    {%- set message %}{{ row.verdict }}{% if row.ratio %}: B / A is {{ row.ratio|round(3) }}, from {{ row.interval[0]|round(3) }} to {{ row.interval[1]|round(3) }}{% endif %}{% if row.note %}; {{ row.note }}{% endif %}{% endset %}
    <testcase classname="{{ row.benchmark }} on {{ row.device }}" name="{{ row.variant }} on {{ row.case }}" time="{{ ((row.b_ms or 0) / 1000)|round(4) }}">
      {%- if row.outcome == "passed" %}<system-out>{{ message }}</system-out>
      {%- else %}<{{ {"failed": "failure", "undecided": "error", "known": "skipped"}[row.outcome] }} message="{{ message }}"/>
      {%- endif %}</testcase>
    {%- endfor %}
    <system-out>{{ notes|join("\n") }}</system-out>
  </testsuite>
</testsuites>
