# Lands the changes to a SharePoint list every hour. See docs/scripts.md.
Bronze: lake
Connections:
  - ConnectionName: sharepoint
    ConnectionType: script
    ScriptName: sharepoint_list.js
Objects:
  - Connection: sharepoint
    DataPlatformObjectName: orders
    Schedule: '0 * * * *'
    # A list that does not change is normal, so it must not be reported as late.
    BronzeMaxFileAgeHours: off
    InputParams:
      tenant: contoso.onmicrosoft.com
      site: contoso.sharepoint.com:/sites/Sales
      list: Orders
      # The names of two secrets. The app needs the Graph permission Sites.Read.All.
      clientIdSecret: graph-client-id
      clientSecretSecret: graph-client-secret
