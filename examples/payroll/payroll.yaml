# Payroll at 18:00 on the last business day of each month. In December 2027 that is the 23rd.
# See the coming days with: basalt next -f examples/payroll --count 12
apiVersion: basalt.dev/v1
kind: Calendar
metadata:
  name: office
spec:
  publicHolidays: [DE-BY]
  closed: ["2027-12-24", "2027-12-27/2027-12-31"]
---
apiVersion: basalt.dev/v1
kind: Schedule
metadata:
  name: payroll
spec:
  every: month
  businessDay: last
  at: "18:00"
  timeZone: Europe/Berlin
  calendar: office
  catchUp: All  # no outage may cost a month
  queue:
    driver: bullmq
    name: payroll
    task: PaySalaries
    urlFrom: {name: redis, key: url}
